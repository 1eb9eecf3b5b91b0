import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

let root: string | undefined;

/** A new folder holding `files`. All of them go when the process ends, or with `removeScratch`. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  if (!root) {
    // The native one also spells out a short name such as RUNNER~1.
    root = realpathSync.native(mkdtempSync(join(tmpdir(), 'belay-test-')));
    process.once('exit', removeScratch);
  }
  const dir = mkdtempSync(join(root, 'dir-'));
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

export function removeScratch() {
  if (root) rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  root = undefined;
}
