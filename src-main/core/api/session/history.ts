import { join } from 'node:path';
import * as z from 'zod';
import { parseIfIntact, readText, replaceFile } from '../../platform/disk.ts';
import type { Belay } from '../../runtime/belay.ts';

const maxEntries = 500;
/** A longer message is in its session's log, and would slow down every later one here. */
const maxEntryLength = 20_000;

const entrySchema = z.object({ text: z.string(), session: z.string() });
type Entry = z.infer<typeof entrySchema>;

const historyFile = (home: string): string => join(home, 'history.json');

/** Newest first. */
export function readHistory(home: string): Entry[] {
  return z.array(entrySchema).safeParse(parseIfIntact(readText(historyFile(home)))).data ?? [];
}

export async function addToHistory(belay: Belay, workspace: string, added: Entry): Promise<void> {
  if (added.text.length > maxEntryLength) return;
  await belay.learnSecrets(workspace);
  const byText = new Map<string, Entry>();
  for (const entry of [added, ...readHistory(belay.home)]) {
    // All of it is masked again, since a secret may have become known after it was typed.
    const text = belay.secrets.redact(entry.text);
    if (!byText.has(text)) byText.set(text, { ...entry, text });
  }
  writeHistory(belay.home, [...byText.values()].slice(0, maxEntries));
}

export function removeFromHistory(home: string, id: string): void {
  const all = readHistory(home);
  const kept = all.filter(({ session }) => session !== id);
  if (kept.length < all.length) writeHistory(home, kept);
}

function writeHistory(home: string, entries: Entry[]): void {
  replaceFile(historyFile(home), JSON.stringify(entries), { sync: false });
}
