import * as z from 'zod';
import { takes } from './method.ts';

export const sampleMethods = {
  /** A fresh copy of the sample project, and the request that its script answers. */
  'sample.create': takes({}).gives<{ workspace: string; request: string }>(),
  /** Whether the workspace is such a copy. If so, its scripted model is ready from then on. */
  'sample.attach': takes({ workspace: z.string() }).gives<boolean>(),
};
