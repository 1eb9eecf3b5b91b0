import { resolve } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import { describeNotCovered } from '#shared/session/describe-changes.ts';
import type { SessionFolder } from '../log/folder.ts';
import { realPath } from '../platform/real-path.ts';
import { readDisk } from './disk-state.ts';
import { EditHistory, type MadeStep } from './edit-history.ts';
import { FileHistory, type Origin, type Step } from './file-history.ts';

/** Some of a session's changes: those of a turn, of a call, after a seq, or all. */
export interface Span {
  folder: SessionFolder;
  workspace: string;
  turn?: number;
  since?: number;
  callId?: string;
}

/** A path that changed in a span. */
export interface Changed {
  path: string;
  file: string;
  history: EditHistory;
  /** Those in the span, oldest first. */
  edits: MadeStep[];
}

function isIn({ turn, since = 0, callId }: Span, origin: Origin): boolean {
  return origin.seq > since && (turn ?? origin.turn) === origin.turn && (callId ?? origin.callId) === origin.callId;
}

export function changedIn(span: Span): Map<string, Changed> {
  const root = realPath(span.workspace);
  const found = new Map<string, Changed>();
  const { stepsByPath, pathsByCall } = FileHistory.of(span.folder);
  for (const path of span.callId === undefined ? stepsByPath.keys() : (pathsByCall.get(span.callId) ?? [])) {
    const steps = stepsByPath.get(path) ?? [];
    if (!steps.some((step) => isIn(span, step))) continue;
    const file = resolve(root, path);
    const history = historyOf(steps, file);
    const edits = history.edits.filter((edit) => isIn(span, edit));
    if (edits.length > 0) found.set(path, { path, file, history, edits });
  }
  return found;
}

/** A path's steps only grow, and one that has its result never changes. */
const settled = new WeakMap<Step[], { length: number; history: EditHistory }>();

/** Find and an editor's replay ask about each call in turn, and a file may have had thousands. */
function historyOf(steps: Step[], file: string): EditHistory {
  const known = settled.get(steps);
  if (known?.length === steps.length) return known.history;
  const history = new EditHistory(steps, () => readDisk(file).state);
  if (steps.every(({ status }) => status !== 'unconfirmed')) settled.set(steps, { length: steps.length, history });
  return history;
}

export function requireChanged(all: Map<string, Changed>, path: string): Changed {
  const changed = all.get(path);
  if (!changed) throw new BelayError('NotFound', `${path} is not among these changes.`);
  return changed;
}

/** The earlier names of a file that was moved, latest first. */
export function earlierNames(all: Map<string, Changed>, path: string): string[] {
  const names = [path];
  for (const name of names) {
    const from = all.get(name)?.edits[0]?.change.from;
    if (from && all.has(from) && !names.includes(from)) names.push(from);
  }
  return names.slice(1);
}

export function notCoveredIn(span: Span): string[] {
  return describeNotCovered(FileHistory.of(span.folder).gaps.filter((gap) => isIn(span, gap)));
}
