import { join } from 'node:path';
import * as z from 'zod';
import { parseIfIntact, readText, replaceFile } from '../platform/disk.ts';
import type { Belay } from '../runtime/belay.ts';

const maxEntries = 500;
/** A longer message is in its session's log, and would slow down every later one here. */
const maxEntryLength = 20_000;

const historyFile = (home: string): string => join(home, 'history.json');

/** Newest first. */
export function readHistory(home: string): string[] {
  return z.array(z.string()).safeParse(parseIfIntact(readText(historyFile(home)))).data ?? [];
}

export async function addToHistory(belay: Belay, workspace: string, text: string): Promise<void> {
  if (text.length > maxEntryLength) return;
  await belay.learnSecrets(workspace);
  await belay.secretFiles(workspace).catchUp();
  // All of it is masked again, since a secret may have become known after it was typed.
  const entries = new Set([text, ...readHistory(belay.home)].map((entry) => belay.secrets.redact(entry)));
  replaceFile(historyFile(belay.home), JSON.stringify([...entries].slice(0, maxEntries)), { sync: false });
}
