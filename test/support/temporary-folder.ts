import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives a whole run its own temporary folder, so that even what killed processes leave there is removed. */
export default function setup() {
  // A short name, since the path of a socket may have only about 100 characters.
  const folder = mkdtempSync(join(tmpdir(), 't'));
  Object.assign(process.env, { TMPDIR: folder, TEMP: folder, TMP: folder });
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
