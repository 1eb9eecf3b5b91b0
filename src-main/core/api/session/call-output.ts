import { existsSync } from 'node:fs';
import { plainText, Screen } from '#shared/screen.ts';
import { readResultRecord } from '../../log/call-record.ts';
import { readEnds } from '../../log/capped-file.ts';
import type { SessionFolder } from '../../log/folder.ts';
import { ifPresent } from '../../platform/disk.ts';
import type { Secrets } from '../../platform/secrets.ts';
import { CommandRecord } from '../../shell/command-record.ts';
import { readChunks } from '../../workspace/file-content.ts';

// The model gets a command's output in parts, one for each wait. Only the terminal's record has all of it.

export const shownOutputBytes = 4_000_000;

export function wholeOutput(folder: SessionFolder, secrets: Secrets, callId: string): string {
  const raw = ifPresent(() => readEnds(new CommandRecord(folder, callId).output, shownOutputBytes));
  return secrets.redact(plainText(raw ?? ''));
}

/** All that a call gave, as plain text, in pieces that end where a line does. */
export function* outputPieces(folder: SessionFolder, secrets: Secrets, callId: string): Generator<string> {
  const terminal = new CommandRecord(folder, callId).output;
  const saved = folder.artifactPath(`${callId}.txt`);
  if (existsSync(terminal)) yield* wholeLines(asOnScreen(readPieces(terminal), secrets));
  else if (existsSync(saved)) yield* wholeLines(readPieces(saved));
  else yield readResultRecord(folder, `${callId}.json`)?.text ?? '';
}

function* readPieces(path: string): Generator<string> {
  const decoder = new TextDecoder();
  for (const chunk of readChunks(path)) yield decoder.decode(chunk, { stream: true });
}

function* asOnScreen(raw: Iterable<string>, secrets: Secrets): Generator<string> {
  const screen = new Screen();
  // Moving the cursor can put together a secret that the raw stream held apart.
  const masking = secrets.stream();
  for (const piece of wholeLines(raw)) yield masking.push(screen.write(piece));
  yield masking.push(screen.flush()) + masking.end();
}

function* wholeLines(pieces: Iterable<string>): Generator<string> {
  let rest = '';
  for (const piece of pieces) {
    const end = piece.lastIndexOf('\n') + 1;
    if (end > 0) yield rest + piece.slice(0, end);
    rest = end > 0 ? piece.slice(end) : rest + piece;
  }
  yield rest;
}
