import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync, statSync, utimes } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, parseIfIntact, readText, replaceFile, whenReleased } from '../../platform/disk.ts';
import { isRunning } from '../../platform/processes/process-table.ts';

/** That a session may be changing the root: with a command or a job, or at one `path` with `write` or `edit`. */
export interface Activity {
  sessionId: string;
  path?: string;
  /** False once its process has died. */
  isLive: boolean;
  lastAliveMs: number;
}

interface Stored {
  pid: number;
  /** Process ids are used again. */
  owner: string;
  path?: string;
}

export const heartbeatMs = 500;
const silenceMs = 60_000;
const keptAfterCrashMs = 30 * 86_400_000;
const owner = randomUUID();

/**
 * Who is at work in a root, as one file for each session, so that every process can see it. A file that a crash leaves
 * keeps the mirror from being cleared, and its time says when the session was last alive.
 */
export class Activities {
  readonly #dir: string;
  readonly #heartbeats = new Map<string, NodeJS.Timeout>();

  constructor(mirrorDir: string) {
    this.#dir = join(mirrorDir, 'active');
  }

  begin(sessionId: string, path?: string): void {
    const file = join(this.#dir, sessionId);
    replaceFile(file, JSON.stringify({ pid: process.pid, owner, path } satisfies Stored), { sync: false });
    // A missed beat only makes later changes doubtful.
    const beat = (): void => utimes(file, new Date(), new Date(), () => {});
    clearInterval(this.#heartbeats.get(sessionId));
    this.#heartbeats.set(sessionId, setInterval(beat, heartbeatMs).unref());
  }

  end(sessionId: string): void {
    this.abandon(sessionId);
    whenReleased(() => rmSync(join(this.#dir, sessionId), { force: true }));
  }

  /** Leaves it as a crash would, for changes that are not yet on the session's record. */
  abandon(sessionId: string): void {
    clearInterval(this.#heartbeats.get(sessionId));
    this.#heartbeats.delete(sessionId);
  }

  isOwn(sessionId: string): boolean {
    return this.#heartbeats.has(sessionId);
  }

  list(): Activity[] {
    const names = ifPresent(() => readdirSync(this.#dir)) ?? [];
    return names.flatMap((sessionId) => {
      const file = join(this.#dir, sessionId);
      const lastAliveMs = ifPresent(() => statSync(file).mtimeMs) ?? 0;
      const silentMs = Date.now() - lastAliveMs;
      if (sessionId.endsWith('.tmp') || silentMs > keptAfterCrashMs) return [];
      const stored = parseIfIntact(readText(file)) as Stored | undefined;
      const isElsewhere = !!stored && stored.owner !== owner && silentMs < silenceMs && isRunning(stored);
      return { sessionId, path: stored?.path, isLive: this.isOwn(sessionId) || isElsewhere, lastAliveMs };
    });
  }
}
