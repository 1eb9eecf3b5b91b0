import { type FSWatcher, statSync, watch } from 'node:fs';
import { basename } from 'node:path';
import type { SessionFolder } from '../../log/folder.ts';
import { ifPresent } from '../../platform/disk.ts';

const settleMs = 400;

/** Notices when another process, such as the command line, writes to a session's log. */
export class LogWatch {
  readonly #log: string;
  readonly #watcher: FSWatcher | undefined;
  #knownBytes: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: SessionFolder, isOurs: () => boolean, onChange: () => void) {
    this.#log = folder.log;
    this.catchUp();
    const look = (): void => {
      this.#timer = undefined;
      if (!isOurs() && this.catchUp()) onChange();
    };
    try {
      // The folder is watched because recovery replaces the file.
      this.#watcher = watch(folder.dir, (_kind, name) => {
        if (name === basename(folder.log) && !this.#timer && !isOurs()) this.#timer = setTimeout(look, settleMs);
      }).on('error', () => this.close());
    } catch {
      // The system has no watch to spare. The window still catches up when it gets the focus.
    }
  }

  /** Takes the log as it now stands for known, and returns whether that is news. */
  catchUp(): boolean {
    const before = this.#knownBytes;
    this.#knownBytes = ifPresent(() => statSync(this.#log).size);
    return this.#knownBytes !== before;
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#watcher?.close();
  }
}
