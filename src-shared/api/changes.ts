import * as z from 'zod';
import type { LeftOutReason } from '../events/index.ts';
import { callId, sessionId as id, takes } from './method.ts';

export interface LeftOut {
  path: string;
  reason: LeftOutReason;
}

/**
 * Whether what a command does in a root can be undone. `leftOut` are the files and folders where it cannot, and `linked`
 * the files that have another name (a hard link) where undo does not look.
 */
export type Coverage = { isCovered: true; leftOut: LeftOut[]; linked?: string[] } | { isCovered: false; why: string };

/** What the agent's changes to one path come to. */
export interface ChangedFile {
  path: string;
  status: 'created' | 'edited' | 'deleted' | 'renamed';
  kind: 'file' | 'link' | 'folder';
  from?: string;
  /** Permissions in octal, where they changed. */
  mode?: { before: string; after: string };
  added: number;
  removed: number;
  /** All of it has been undone, so it can be redone. */
  undone?: boolean;
  /** The user or another session may have made some of it. */
  unsure?: boolean;
  /** A `.gitignore` names it. */
  ignored?: boolean;
  /** It differs whenever the two versions do. */
  revision: string;
}

export interface ChangedTurn {
  /** The seq of the request that began it. */
  turn: number;
  request: string;
  /** The seq of the latest undo of something in it that is still undone. */
  undoneAt?: number;
  files: ChangedFile[];
  notCovered: string[];
}

/** An undo or a redo, which can itself be taken back. */
export interface PastUndo {
  seq: number;
  time: number;
  action: 'undo' | 'redo' | 'hunk' | 'take_back';
  paths: string[];
  /** It replaced work that could not be merged. */
  overwrote: boolean;
}

export interface SessionChanges {
  files: ChangedFile[];
  /** The turns that changed a file, oldest first. */
  turns: ChangedTurn[];
  /** Oldest first. */
  undos: PastUndo[];
  /** Sentences on what changed without a copy, or went unseen. */
  notCovered: string[];
  /** Disk space. Past its cap, a change cannot be undone and asks first. */
  copies: { bytes: number; capBytes: number };
  mirrors: { bytes: number; capBytes: number };
}

/** Changed lines with no unchanged line among them. `line` is where they are, or would be, in the later version. */
export interface Hunk {
  line: number;
  added: number;
  removed: number;
}

export type FileVersions = {
  /** The later version is what the disk holds now. */
  isCurrent: boolean;
  /** Someone else's changes are in the diff too, because they could not be told apart. */
  isMixed: boolean;
  revision: string;
} & ShownVersions;

export type ShownVersions =
  | { kind: 'text'; before: string; after: string; hunks: Hunk[] }
  /** As data addresses. */
  | { kind: 'image'; before?: string; after?: string }
  | { kind: 'binary'; beforeBytes?: number; afterBytes?: number }
  | { kind: 'unavailable'; why: string };

export interface CallChanges {
  /** Each with a unified diff of its saved versions, redacted. It is absent past a total size, or without text to compare. */
  files: (ChangedFile & { diff?: string })[];
  notCovered: string[];
}

export interface UndoFile {
  path: string;
  isFolder?: boolean;
  /** `merge` keeps changes that were made since. */
  action: 'restore' | 'merge' | 'delete' | 'leave';
  /** Why it is left alone, or what overwriting it costs. */
  message?: string;
  /** Naming it in `overwrite` restores it anyway. */
  isConflict?: boolean;
  /** Some of its changes may be the user's, and are undone only if it is named in `include`. */
  unsure?: boolean;
}

export interface UndoPreview {
  files: UndoFile[];
  /** Sentences on what stays as it is. */
  notCovered: string[];
  /** Given to `undo.apply`, it makes that refuse if the outcome would be any other than this. */
  fingerprint: string;
}

export interface UndoOutcome {
  restored: string[];
  skipped: { path: string; message: string }[];
}

const seq = z.number().int().positive().optional();
const paths = z.array(z.string()).default([]);
/** A turn is named by the seq of its request. `since` is all that came after a seq. With none, the whole session. */
const span = { id, turn: seq, since: seq, callId: callId.optional() };
const undoChoice = {
  ...span,
  path: z.string().optional(),
  redo: z.boolean().default(false),
  /** With `path`: only this hunk of the versions with this revision. */
  hunk: z.strictObject({ index: z.number().int().nonnegative(), revision: z.string() }).optional(),
  /** The seq of an undo or a redo to reverse, in place of all the above. */
  takeBack: seq,
  overwrite: paths,
  include: paths,
};

// A path that is not among the session's changes fails with `NotFound`.
export const changeMethods = {
  'changes.list': takes({ id }).gives<SessionChanges>(),
  'changes.versions': takes({ ...span, path: z.string() }).gives<FileVersions>(),
  'changes.ofCall': takes({ id, callId }).gives<CallChanges>(),
  /** The same for the whole session. */
  'changes.diffs': takes({ id }).gives<CallChanges>(),
  'undo.preview': takes(undoChoice).gives<UndoPreview>(),
  /** Refused while the session runs. */
  'undo.apply': takes({ ...undoChoice, fingerprint: z.string().optional() }).gives<UndoOutcome>(),
  /** Relative paths for the composer's `@`, best match first. */
  'workspace.files': takes({ workspace: z.string(), query: z.string().max(500) }).gives<string[]>(),
};

export type UndoChoice = Partial<Omit<z.output<(typeof changeMethods)['undo.apply']['input']>, 'id'>>;
