import type * as z from 'zod';
import type { Failure } from '../errors.ts';
import { changeMethods } from './changes.ts';
import type { DesktopPushes, desktopMethods } from './desktop.ts';
import { doctorMethods } from './doctor.ts';
import { type ExtensionPushes, extensionMethods } from './extensions.ts';
import { fileMethods } from './files.ts';
import { gitMethods } from './git.ts';
import { modelMethods } from './models.ts';
import { type PreviewPushes, previewMethods } from './preview.ts';
import type { sampleMethods } from './sample.ts';
import { sandboxMethods } from './sandbox.ts';
import { type SessionPushes, sessionMethods } from './sessions.ts';
import { settingsMethods } from './settings.ts';
import { type TerminalPushes, terminalMethods } from './terminal.ts';

/** All that a front end may ask of the core. */
export const coreMethods = {
  ...sessionMethods,
  ...settingsMethods,
  ...changeMethods,
  ...fileMethods,
  ...gitMethods,
  ...modelMethods,
  ...extensionMethods,
  ...terminalMethods,
  ...sandboxMethods,
  ...previewMethods,
  ...doctorMethods,
};
export type CoreMethod = keyof typeof coreMethods;
export type CorePushes = SessionPushes &
  TerminalPushes &
  PreviewPushes &
  ExtensionPushes & {
    'core.warning': { message: string };
    /** The log of the session on screen was changed from outside, as by the command line. */
    'session.outdated': { id: string };
  };

type Table = typeof coreMethods & typeof sampleMethods & typeof desktopMethods;
export type Method = keyof Table;
export type Input<Name extends Method> = z.input<Table[Name]['input']>;
export type Output<Name extends Method> = Required<Table[Name]>['output'];
export type Pushes = CorePushes & DesktopPushes;

export interface Request {
  id: number;
  method: string;
  input: unknown;
}
/** Failures cross as data, because a thrown error loses its class and fields between processes. */
export type Reply = { ok: true; value: unknown } | { ok: false; failure: Failure };
export type Push = { [Name in keyof Pushes]: { push: Name; payload: Pushes[Name] } }[keyof Pushes];
export type CoreMessage = Push | (Reply & { id: number });

/** All that the preload script gives the page. */
export interface Bridge<DroppedFile> {
  platform: string;
  invoke(method: string, input: unknown): Promise<Reply>;
  /** Starts the pushes. A port to the core then arrives as a `message` event, and another after each restart. */
  connect(onPush: (push: Push) => void): void;
  pathOf(file: DroppedFile): string;
}
