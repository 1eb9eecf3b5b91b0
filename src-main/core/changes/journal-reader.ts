import type { Data, MirrorPosition } from '#shared/events/index.ts';
import { listSome } from '#shared/session/describe-changes.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { FileHistory } from './file-history.ts';
import { isFolderState } from './file-state.ts';
import type { AuthorOf } from './found-changes.ts';
import type { Mirror } from './tracker/mirror.ts';

type FilesChanged = Data<'files_changed'>;
type Cursor = { position: MirrorPosition; seq: number };

/** How many of them a line for the model names. */
export const namedFiles = 20;

/** Carries the mirror's journal over into one session's log, each change once and in order. */
export class JournalReader {
  readonly #folder: SessionFolder;
  readonly #root: string;
  /** Ahead of the log's, when the last look found nothing to log. */
  #cursor: Cursor | undefined;

  constructor(folder: SessionFolder, root: string) {
    this.#folder = folder;
    this.#root = root;
  }

  /** Undefined until the session's first command. */
  get cursor(): Cursor | undefined {
    const logged = FileHistory.of(this.#folder).cursor;
    return logged && logged.seq > (this.#cursor?.seq ?? 0) ? logged : this.#cursor;
  }

  /** Reads from the cursor to the end. It logs and returns what is or may be the agent's, and tells the model of the rest. */
  async readOn(
    session: Session,
    mirror: Mirror,
    authorOf: AuthorOf,
    facts: Pick<FilesChanged, 'call_id' | 'head' | 'untracked'>,
  ): Promise<FilesChanged | undefined> {
    const from = this.cursor;
    const seen = from && (await mirror.changesSince(from.position));
    let changed: FilesChanged = { ...facts, changes: [], mirror: mirror.position };
    if (from && seen?.length) {
      const { findChanges, saveChanges } = await loadSaving();
      const found = findChanges({ folder: this.#folder, root: this.#root }, seen, from.seq, authorOf);
      const own = found.filter(({ author }) => author !== 'other');
      changed = { ...changed, ...(await saveChanges(this.#folder, mirror, own)) };
      const others = found
        .filter(
          ({ author, isIgnored, before, after }) => author === 'other' && !isIgnored && !isFolderState(after ?? before),
        )
        .map(({ path }) => path);
      if (others.length > 0) {
        const text = `[Changed by the user or another program, not by you: ${listSome(others, namedFiles)}. Read them again before relying on them.]`;
        session.append('notice', { topic: 'outside_changes', text });
      }
    }
    const { changes, folders, left_out, head, untracked } = changed;
    const isNews = changes.length > 0 || folders || left_out || head || untracked;
    if (isNews) session.append('files_changed', changed);
    this.#cursor = { position: mirror.position, seq: session.state.seq };
    return isNews ? changed : undefined;
  }
}

/** It brings in the libraries for diffs and ignore rules, which a session without commands never needs. */
export function loadSaving(): Promise<typeof import('./found-changes.ts')> {
  return import('./found-changes.ts');
}
