import { constants } from 'node:fs';
import type { PastUndo } from '#shared/api/changes.ts';
import type { Data, EventOf, MirrorPosition, Reach, RestoredChange, SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { effectOf } from '#shared/session/calls.ts';
import type { SessionFolder } from '../log/folder.ts';
import { keptFold } from '../log/kept-fold.ts';
import { isSecretFile, isTemplate } from '../policy/sensitive-paths.ts';
import { type FileState, folderHash } from './file-state.ts';

/** Where in the session something happened. */
export interface Origin {
  seq: number;
  turn: number;
  callId?: string;
}

/** One change to one path, by the agent or by an undo. */
export interface Step extends Origin {
  before: FileState | null;
  after: FileState | null;
  change: RestoredChange;
  /** An `amendment` is an undone hunk. It joins the agent's changes, so that they come to less. */
  kind: 'agent' | 'amendment' | 'undo';
  /** For an undo, the seqs of the events that it reverses. */
  of: number[];
  isTakeBack?: boolean;
  /** A write or an undo is logged before it is made, so without a result only the file can tell whether it was. */
  status: 'made' | 'failed' | 'unconfirmed';
}

/** What a call did that undo cannot reach: in a path that is left out, to HEAD, or while nothing was tracked. */
type Gap = Origin & Pick<Data<'files_changed'>, 'left_out' | 'head' | 'untracked'>;

const maxKeptHistories = 8;
const kept = new Map<string, (folder: SessionFolder) => FileHistory>();

/** What a session's log says about files. */
export class FileHistory {
  /** Each turn's request, by its seq. */
  readonly requests = new Map<number, string>();
  readonly stepsByPath = new Map<string, Step[]>();
  /** So that a look at one call does not go through the whole session. */
  readonly pathsByCall = new Map<string, Set<string>>();
  /** By call id, for the calls that cannot write just anything. */
  readonly reaches = new Map<string, Reach>();
  /** The hashes of the versions of files such as `.env`. */
  readonly secretVersions = new Set<string | null>();
  readonly undos: PastUndo[] = [];
  readonly gaps: Gap[] = [];
  /** How far the session has read the mirror's journal. */
  cursor: { position: MirrorPosition; seq: number } | undefined;
  lastCommand = '';
  /** The latest call that left a job or a command running. */
  lastBackgroundCall: string | undefined;
  /** By call id, or by the seq of an undo. */
  readonly #unconfirmed = new Map<string | number, Step[]>();
  #turn = 0;

  static of(folder: SessionFolder): FileHistory {
    const fold = kept.get(folder.dir) ?? keptFold(() => new FileHistory());
    kept.delete(folder.dir);
    kept.set(folder.dir, fold);
    for (const dir of [...kept.keys()].slice(0, -maxKeptHistories)) kept.delete(dir);
    return fold(folder);
  }

  apply(event: SessionEvent): void {
    const { kind, seq, data } = event;
    if (kind === 'user' && !data.steering) {
      this.#turn = seq;
      this.requests.set(seq, oneLine(data.text, 120));
    } else if (kind === 'tool_started') {
      this.#start(event);
    } else if (kind === 'tool_finished') {
      this.#confirm(data.call_id, () => data.status === 'ok');
      if (data.job || data.status === 'running') this.lastBackgroundCall = data.continues ?? data.call_id;
    } else if (kind === 'files_changed') {
      const { call_id, changes, folders = [], left_out, head, untracked, mirror } = data;
      const origin = { seq, turn: this.#turn, callId: call_id };
      for (const change of [...changes, ...folders]) this.#add(origin, change, { status: 'made' });
      if (left_out || head || untracked) this.gaps.push({ ...origin, left_out, head, untracked });
      if (mirror) this.cursor = { position: mirror, seq };
    } else if (kind === 'undo') {
      this.#undo(event);
    } else if (kind === 'undo_finished') {
      const failed = new Set(data.failed);
      this.#confirm(data.of, (path) => !failed.has(path));
    } else if (kind === 'workspace_moved' && data.discarded) {
      this.#discard(seq);
    }
  }

  /** It counts as an undo of everything, so that no later undo takes the same lines out of the user's checkout. */
  #discard(seq: number): void {
    for (const [path, all] of this.stepsByPath) {
      const steps = all.filter(({ status }) => status !== 'failed');
      const [first, last] = [steps[0], steps.at(-1)];
      if (!first || !last) continue;
      const of = steps.filter(({ kind }) => kind !== 'undo').map((step) => step.seq);
      this.#add({ seq, turn: this.#turn }, changeOf(path, last.after, first.before), {
        kind: 'undo',
        of,
        status: 'made',
      });
    }
  }

  #start({ seq, data }: EventOf<'tool_started'>): void {
    const { call_id, change, new_folders = [], mirror, untracked, reach } = data;
    const origin = { seq, turn: this.#turn, callId: call_id };
    if (reach) this.reaches.set(call_id, reach);
    if (change) {
      const made = { before: null, after: folderHash, after_mode: constants.S_IFDIR | 0o755, added: 0, removed: 0 };
      const changes = [change, ...new_folders.map((path) => ({ path, ...made }))];
      this.#unconfirmed.set(
        call_id,
        changes.map((one) => this.#add(origin, one)),
      );
    }
    if (mirror) {
      this.cursor = { position: mirror, seq };
      this.lastCommand = call_id;
    } else if (effectOf(data) === 'command') {
      this.gaps.push({ ...origin, untracked: untracked ?? 'They ran in an earlier version of Belay.' });
    }
  }

  #undo({ seq, time, data }: EventOf<'undo'>): void {
    const { of, changes, folders = [], action = 'undo', turn } = data;
    const all = [...changes, ...folders];
    const origin = { seq, turn: turn ?? this.#turn };
    const facts = { kind: turn === undefined ? 'undo' : 'amendment', of, isTakeBack: action === 'take_back' } as const;
    this.#unconfirmed.set(
      seq,
      all.map((change) => this.#add(origin, change, facts)),
    );
    const paths = (changes.length > 0 ? changes : folders).map(({ path }) => path);
    this.undos.push({ seq, time, action, paths, overwrote: all.some(({ overwrote }) => overwrote) });
  }

  #add(origin: Origin, change: RestoredChange, rest?: Partial<Step>): Step {
    const before =
      change.before === null ? null : { hash: change.before, mode: change.before_mode, rights: change.before_rights };
    const after =
      change.after === null ? null : { hash: change.after, mode: change.after_mode, rights: change.after_rights };
    const step: Step = { ...origin, before, after, change, kind: 'agent', of: [], status: 'unconfirmed', ...rest };
    const steps = this.stepsByPath.get(change.path) ?? [];
    this.stepsByPath.set(change.path, steps);
    steps.push(step);
    const { callId } = origin;
    if (callId) this.pathsByCall.set(callId, (this.pathsByCall.get(callId) ?? new Set<string>()).add(change.path));
    if (isSecretFile(change.path) && !isTemplate(change.path)) this.secretVersions.add(change.before).add(change.after);
    return step;
  }

  #confirm(key: string | number, wasMade: (path: string) => boolean): void {
    for (const step of this.#unconfirmed.get(key) ?? []) step.status = wasMade(step.change.path) ? 'made' : 'failed';
    this.#unconfirmed.delete(key);
  }
}

/** The fields of an event for a path that went from one state to another. */
export function changeOf(path: string, before: FileState | null, after: FileState | null): RestoredChange {
  const access = {
    before_mode: before?.mode,
    after_mode: after?.mode,
    before_rights: before?.rights,
    after_rights: after?.rights,
  };
  return { path, before: before?.hash ?? null, after: after?.hash ?? null, ...access, added: 0, removed: 0 };
}

/** Events keep folders apart, so that `changes` holds files only. A file that replaced a folder counts as a file. */
export function byKind<Change extends RestoredChange>(all: Change[]): { changes: Change[]; folders?: Change[] } {
  const isFolder = ({ before, after }: Change): boolean =>
    [before, after].every((hash) => !hash || hash === folderHash);
  const folders = all.filter(isFolder);
  return { changes: all.filter((change) => !isFolder(change)), folders: folders.length > 0 ? folders : undefined };
}
