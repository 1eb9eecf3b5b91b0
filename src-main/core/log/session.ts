import { closeSync, fdatasyncSync, fstatSync, fsyncSync, openSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '#shared/errors.ts';
import type {
  Data,
  EventKind,
  EventOf,
  LiveEvent,
  SessionEvent,
  TransientData,
  TransientEvent,
} from '#shared/events/index.ts';
import { applyEvent, emptyState, type SessionState } from '#shared/session/state.ts';
import { privateFile } from '../platform/disk.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { SessionFolder } from './folder.ts';
import { lockSession } from './lock.ts';
import { readEntries } from './log-reader.ts';
import { archiveTornTail, clearLeftovers } from './recovery.ts';
import { cacheState, stampOf } from './state-cache.ts';

export interface Observers {
  /** Sees every stored event once and in order: first the replayed ones, then each new one. */
  fold?(event: SessionEvent, state: SessionState): void;
  /** Sees each new event, stored or transient. It cannot keep one from being stored. */
  subscriber?(event: LiveEvent): void;
}

/** The one writer of a session's log. */
export class Session {
  readonly folder: SessionFolder;
  readonly secrets: Secrets;
  readonly state: SessionState;
  readonly #observers: Observers;
  #unlock!: () => void;
  #fd!: number;
  #bytes = 0;
  #stampAtClose: string | undefined;

  static create(
    folder: SessionFolder,
    workspace: string,
    secrets: Secrets,
    observers: Observers = {},
    project?: string,
  ): Session {
    const session = new Session(folder, secrets, observers);
    return session.#begin(() => {
      session.append('session', { workspace, project, session_id: folder.id });
      // Syncing a file does not save its name. Windows has no such step and needs none.
      if (process.platform !== 'win32') for (const dir of [folder.dir, dirname(folder.dir)]) syncFolder(dir);
    });
  }

  static open(folder: SessionFolder, secrets: Secrets, observers: Observers = {}): Session {
    const session = new Session(folder, secrets, observers);
    return session.#begin(() => session.#replay());
  }

  private constructor(folder: SessionFolder, secrets: Secrets, observers: Observers) {
    this.folder = folder;
    this.secrets = secrets;
    this.state = emptyState(folder.id);
    this.#observers = observers;
    this.#acquire();
  }

  /** Takes up a closed session without reading its log again. It stays closed if the log has changed meanwhile. */
  reopen(): boolean {
    this.#acquire();
    const log = fstatSync(this.#fd);
    const isUnchanged = log.size === this.#bytes && stampOf(log) === this.#stampAtClose;
    if (!isUnchanged) this.#release();
    return isUnchanged;
  }

  /** Writes an event, masked. It survives the process at once, and a power cut after `sync`. */
  append<Kind extends EventKind>(kind: Kind, data: Data<Kind>): EventOf<Kind> {
    const json = this.secrets.stringifyEvent(this.#envelope(this.state.seq + 1, kind, data));
    const line = Buffer.from(`${json}\n`);
    try {
      writeFileSync(this.#fd, line);
    } catch (error) {
      // A full disk can take half a line, and the next record must not run into it.
      // Windows refuses to cut a file through a descriptor that appends.
      truncateSync(this.folder.log, this.#bytes);
      throw error;
    }
    this.#bytes += line.length;
    // Folding what was written, not what was meant, keeps live and replayed sessions identical.
    const event = JSON.parse(json);
    this.#apply(event);
    this.#publish(event);
    return event;
  }

  sync(): void {
    fdatasyncSync(this.#fd);
  }

  /** Shows an event without storing it. Its text must be masked already. */
  show<Kind extends keyof TransientData>(kind: Kind, data: TransientData[Kind]): void {
    this.#publish(this.#envelope(null, kind, data) as TransientEvent);
  }

  close(): void {
    try {
      this.sync();
      const log = fstatSync(this.#fd);
      cacheState(this.folder, this.state, log);
      this.#stampAtClose = stampOf(log);
    } finally {
      this.#release();
    }
  }

  #begin(firstStep: () => void): Session {
    try {
      firstStep();
      return this;
    } catch (error) {
      this.#release();
      throw error;
    }
  }

  #replay(): void {
    clearLeftovers(this.folder);
    for (const { event, end } of readEntries(this.folder)) {
      this.#apply(event);
      this.#bytes = end;
    }
    if (fstatSync(this.#fd).size === this.#bytes) return;
    this.append('log_repaired', { lines: [], torn_tail: true, kept_as: archiveTornTail(this.folder, this.#bytes) });
  }

  #apply(event: SessionEvent): void {
    applyEvent(this.state, event);
    this.#observers.fold?.(event, this.state);
  }

  #publish(event: LiveEvent): void {
    try {
      this.#observers.subscriber?.(event);
    } catch (error) {
      if (event.kind !== 'cleanup_warning') this.show('cleanup_warning', { error: messageOf(error) });
    }
  }

  #envelope(seq: number | null, kind: string, data: unknown): object {
    return { version: 1, session_id: this.folder.id, seq, time: Date.now() / 1000, kind, data };
  }

  #acquire(): void {
    this.folder.create();
    this.#unlock = lockSession(this.folder);
    try {
      this.#fd = openSync(this.folder.log, 'a', privateFile.mode);
    } catch (error) {
      this.#unlock();
      throw error;
    }
  }

  #release(): void {
    closeSync(this.#fd);
    this.#unlock();
  }
}

function syncFolder(dir: string): void {
  const fd = openSync(dir, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
