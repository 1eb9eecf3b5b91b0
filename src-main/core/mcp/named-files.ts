import { readFileSync, type Stats, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ifReadable, parseIfIntact, readTextIfFile } from '../platform/disk.ts';
import { isObject } from '../platform/json.ts';
import { nearestRealPath } from '../platform/real-path.ts';
import { sha256 } from '../platform/text.ts';
import { isInside, isReadableFolder, workspacePath } from '../workspace/paths.ts';
import type { Launch } from './entry.ts';
import { folderOf, withKnownVariables } from './launch.ts';

// A project's server runs outside the sandbox, and the agent can change its script. So that is agreed to as well.

export interface NamedFile {
  /** Relative to the project. */
  path: string;
  /** Of its path and its content together. */
  hash: string;
}

/** Servers write these as they work, and none of them is run. */
const dataFile = /\.(db|sqlite3?|duckdb|log|jsonl|csv|txt|md)$/i;
/** A server's state, or a schema that it serves. As its settings, such a file may name a program. */
const document = /\.(json[c5]?|ndjson|ya?ml|toml|xml|sql|graphql|prisma)$/i;
const settingsName = /(?<![tj]s)conf|setting|server|tool|command|mcp\.|^-c$/i;
const packageManager = /^(npm|pnpm|yarn|bun)(\.cmd|\.exe)?$/;
/** A larger file is known by its size and time. */
const maxHashedBytes = 32e6;
/** The config is read for every message, and a file only when it has changed. */
const hashes = new Map<string, { stamp: string; hash: string }>();

/** The files in `root` that a launch names, directly or through a script of `package.json`. */
export function namedFiles(written: Launch | undefined, root: string): NamedFile[] {
  const place = { folder: root, workspace: root };
  const launch = written && withKnownVariables(written, place, process.env);
  if (launch?.transport !== 'stdio') return [];
  const cwd = folderOf(launch, place);
  const given = [launch.command, ...launch.args].flatMap(wordsIn);
  // As in `cd tools && node server.js`, or `uv --directory tools run server.py`.
  const folders = [...new Set([cwd, ...given.map((word) => resolve(cwd, word)).filter(isReadableFolder)])];
  const isOurs = (path: string): boolean => isInside(root, path) || isInside(root, nearestRealPath(path));
  const named = (path: string, content: string): NamedFile => {
    const name = workspacePath(root, path);
    return { path: name, hash: sha256(`${name}\0${content}`) };
  };

  const scripts = folders.filter(isOurs).flatMap((folder) => scriptsNamed(join(folder, 'package.json'), given));
  const words = [...given, ...scripts.flatMap(({ line }) => wordsIn(line))].filter(mayBeRun);
  const paths = new Set([
    ...folders.flatMap((folder) => words.flatMap(spellingsOf).map((name) => resolve(folder, name))),
    ...(launch.envFile ? [resolve(root, launch.envFile)] : []),
  ]);
  const files = [...paths].flatMap((path) => {
    const stats = ifReadable(() => statSync(path, { throwIfNoEntry: false }));
    return stats?.isFile() && isOurs(path) ? named(path, hashOf(path, stats)) : [];
  });
  return [...files, ...scripts.map(({ path, line }) => named(path, line))];
}

/** A document counts if its own name or the flag before it says that it holds settings. */
function mayBeRun(word: string, index: number, words: string[]): boolean {
  if (!document.test(word)) return !dataFile.test(word);
  const before = words[index - 1] ?? '';
  return settingsName.test(basename(word)) || (before.startsWith('-') && settingsName.test(before));
}

/** An argument may be a path, `--flag=path` or a line for a shell, whose `> output` is left out. */
function wordsIn(text: string): string[] {
  return [text, text.replace(/^-[\w-]+=/, ''), ...text.replace(/>\s*\S+/g, ' ').split(/[\s=;&|()<'"]+/)].filter(
    Boolean,
  );
}

/** Node finds `server.js` as `server`, and Python finds `tools/server.py` as `tools.server`. */
function spellingsOf(word: string): string[] {
  const module = word.replaceAll('.', '/');
  return [word, `${word}.js`, ...(/^\w[\w.]*$/.test(word) ? [`${module}.py`, `${module}/__main__.py`] : [])];
}

/** Only the lines that would run count, so that adding a dependency asks nothing. */
function scriptsNamed(path: string, words: string[]): { path: string; line: string }[] {
  if (!words.some((word) => packageManager.test(basename(word)))) return [];
  const manifest = parseIfIntact(readTextIfFile(path)?.trim());
  const scripts = isObject(manifest) && isObject(manifest.scripts) ? manifest.scripts : {};
  const names = new Set(words.flatMap((word) => [`pre${word}`, word, `post${word}`]));
  return Object.entries(scripts).flatMap(([name, line]) => (names.has(name) ? { path, line: String(line) } : []));
}

function hashOf(path: string, { ino, size, ctimeMs }: Stats): string {
  const stamp = [ino, size, ctimeMs].join();
  const known = hashes.get(path);
  if (known?.stamp === stamp) return known.hash;
  const hash = sha256((size <= maxHashedBytes && ifReadable(() => readFileSync(path))) || stamp);
  // File times are coarse, so one that was written just now can change again under the same stamp.
  if (Date.now() - ctimeMs > 2000) hashes.set(path, { stamp, hash });
  return hash;
}
