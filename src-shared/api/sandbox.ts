import * as z from 'zod';
import { sessionId as id, takes } from './method.ts';

export type SandboxStatus =
  /** With `uncovered`, undo cannot cover the root for that reason, so commands are confined and still ask. */
  | { state: 'on'; uncovered?: string }
  /** The user has switched it off. */
  | { state: 'off' }
  | { state: 'unavailable'; reason: string; remedy: string };

export const sandboxMethods = {
  /** Whether commands are confined: on this machine, or with `id` in that session. The first call runs the self-test. */
  'sandbox.status': takes({ id: id.optional(), workspace: z.string().optional() }).gives<SandboxStatus>(),
};
