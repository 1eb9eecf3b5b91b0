import * as z from 'zod';
import { sessionId as id, takes } from './method.ts';

/** What `write` and `edit` did to one file. */
export interface ChangedFile {
  path: string;
  created: boolean;
  added: number;
  removed: number;
  /** All of it has been undone, so it can be redone. */
  undone: boolean;
}

export interface ChangedTurn {
  /** The seq of the request that began it. */
  turn: number;
  request: string;
  files: ChangedFile[];
}

export interface SessionChanges {
  files: ChangedFile[];
  /** The turns that changed a file, oldest first. */
  turns: ChangedTurn[];
  /** The disk space of the saved copies. Past the cap, a change cannot be undone and asks first. */
  copies: { bytes: number; capBytes: number };
}

/** Redacted text, empty where there was no file; or the reason that it cannot be shown. */
export type FileVersions = { before: string; after: string } | { unavailable: string };

export interface UndoFile {
  path: string;
  action: 'restore' | 'delete';
  /** The file is left alone, for the reason in `message`. Only a `conflict` can be overwritten. */
  obstacle?: { kind: 'conflict' | 'no_copy' | 'protected'; message: string };
}

export interface UndoPreview {
  files: UndoFile[];
  /** Other files that were modified while commands ran. Belay has no copies of them. */
  commandFiles: string[];
  /** There may be more of those than are listed. */
  commandFilesIncomplete: boolean;
  /** Commands ran, and their other effects, such as deleted files, stay too. */
  ranCommands: boolean;
}

export interface UndoOutcome {
  restored: string[];
  skipped: { path: string; message: string }[];
}

/** A turn is named by the seq of its request. Without one, the whole session is meant. */
const turn = z.number().int().positive().optional();
/** Without `path`, every file of the turn. `redo` reverses an earlier undo. */
const undoScope = { id, turn, path: z.string().optional(), redo: z.boolean().default(false) };

// A path that is not among the session's changes fails with `NotFound`.
export const changeMethods = {
  'changes.list': takes({ id }).gives<SessionChanges>(),
  'changes.versions': takes({ id, turn, path: z.string() }).gives<FileVersions>(),
  'undo.preview': takes(undoScope).gives<UndoPreview>(),
  /** Refused while the session runs. `overwrite` names conflicts to restore anyway; a redo brings back what they held. */
  'undo.apply': takes({ ...undoScope, overwrite: z.array(z.string()).default([]) }).gives<UndoOutcome>(),
  /** Relative paths for the composer's `@`, best match first. */
  'workspace.files': takes({ workspace: z.string(), query: z.string().max(500) }).gives<string[]>(),
};
