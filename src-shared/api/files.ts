import * as z from 'zod';
import { takes } from './method.ts';

/** A file of the workspace, as the window may show it. Text is masked. */
export type FileView = { bytes: number } & (
  | { kind: 'text'; text: string; isCut: boolean; isSecret: boolean }
  | { kind: 'image'; mime: string; data: Uint8Array }
  | { kind: 'other' }
);

/** Whatever `path` says, only a file inside `workspace` is reached, with links resolved. */
const file = { workspace: z.string(), path: z.string().max(4096) };

export const fileMethods = {
  /** The file that a path in some text means: the one at that path, or else the only one whose path ends so. */
  'file.resolve': takes(file).gives<string | null>(),
  'file.read': takes(file).gives<FileView>(),
  'file.openInEditor': takes({ ...file, line: z.number().int().positive().default(1) }).gives(),
};
