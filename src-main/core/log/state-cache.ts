import { readFileSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { toFailure } from '#shared/errors.ts';
import { type SessionState, stateAfter } from '#shared/session/state.ts';
import { replaceFile } from '../platform/disk.ts';
import type { SessionFolder } from './folder.ts';
import { readEvents } from './log-reader.ts';

// `state.json` lets the session list and the window skip the log. It is disposable, and writers never trust it.

/** Raise it when `SessionState` or its fold changes. */
const format = 6;

/** A state grows with its session, and a front end may ask about each of the session's calls in turn. */
let latest: { key: string; state: SessionState } | undefined;

export function readState(folder: SessionFolder): SessionState {
  const log = statSync(folder.log);
  const key = `${folder.dir} ${stampOf(log)}`;
  if (latest?.key !== key) latest = { key, state: loadState(folder, log) };
  return latest.state;
}

function loadState(folder: SessionFolder, log: Stats): SessionState {
  const cached = readCache(folder);
  if (cached?.key === stampOf(log)) return cached.state;
  const state = stateAfter(folder.id, readEvents(folder));
  cacheState(folder, state, log);
  return state;
}

export function cacheState(folder: SessionFolder, state: SessionState, log: Stats): void {
  try {
    replaceFile(cacheFile(folder), JSON.stringify({ key: stampOf(log), state }), { sync: false });
  } catch (error) {
    // A full or read-only disk only makes the next reader slower.
    if (toFailure(error).code !== 'Storage') throw error;
  }
}

/** What the log last folded to. After damage it may know a name or a folder that the log has lost. */
export function lastCachedState(folder: SessionFolder): SessionState | undefined {
  return readCache(folder)?.state;
}

function readCache(folder: SessionFolder): { key: string; state: SessionState } | undefined {
  try {
    return JSON.parse(readFileSync(cacheFile(folder), 'utf8'));
  } catch {
    // Missing or cut short: the log has it all.
    return undefined;
  }
}

/** It differs once the log has changed. */
export function stampOf({ size, mtimeMs }: Stats): string {
  return `${format}:${size}:${mtimeMs}`;
}

function cacheFile(folder: SessionFolder): string {
  return join(folder.dir, 'state.json');
}
