import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Coverage } from '#shared/api/changes.ts';
import { ifReadable } from '../platform/disk.ts';
import { isReading, readOnlyUse } from '../policy/commands/read-only.ts';
import { parseBash } from '../syntax/parse-bash.ts';
import { type Part, wordsOf } from '../syntax/parts.ts';
import { innerCommand, installsPackages } from '../syntax/programs.ts';
import { entryAt } from './mounts.ts';
import type { Prepared } from './surroundings.ts';

// A write to a file with hard links changes it under all its names, also outside the sandbox. No mount can give the
// command a copy instead, so such files are read-only, except to commands that replace files and do not write in them.

/** Each takes a mount, and bubblewrap gets slow with many. */
const maxFiles = 100;
const replacesFiles = /^(rm|mv|sed|git)$/;
const writesInPlace = /^(tee|cp|truncate|--write|--fix)$/;
const linkedByFolder = new Map<string, { changedMs: number; isLinked: boolean }>();

/** The files and package folders that `command` must not write in, because they share their content with the outside. */
export async function linkedPaths(root: string, coverage: Coverage, command: string): Promise<string[]> {
  if (!coverage.isCovered) return [];
  const stores = coverage.leftOut
    .filter(({ reason }) => reason === 'rebuilt')
    .flatMap(({ path }) => storesIn(join(root, path)));
  const packages = stores.filter(isLinked);
  const files = withoutLocalPackages(coverage.linked ?? [], stores);
  if (packages.length + files.length === 0) return [];

  const parts = (await parseBash(command)) ?? [];
  if (onlyReplaces(parts)) return [];
  const aimedAt = new Set(parts.flatMap(targetsOf).map((name) => basename(name)));
  const kept = files.length > maxFiles ? files.filter((path) => aimedAt.has(basename(path))) : files;
  const closed = packages.filter((store) => !parts.some((part) => changesPackages(wordsOf(part), store)));
  return [...closed, ...kept.slice(0, maxFiles).map((path) => join(root, path))];
}

/** Python would compile read-only packages again at every start. */
export function variablesFor(linked: string[], { variables, environment }: Prepared): Prepared['variables'] {
  const holdsPython = linked.some((path) => basename(path) === 'site-packages');
  return { PYTHONPYCACHEPREFIX: holdsPython ? `${variables.XDG_CACHE_HOME}/pycache` : environment.PYTHONPYCACHEPREFIX };
}

/** Where pnpm, Bun, Yarn and uv put what they link. Test runners keep their caches beside these, not in them. */
function storesIn(folder: string): string[] {
  const names =
    basename(folder) === 'node_modules'
      ? ['.pnpm', '.bun', '.store']
      : namesIn(join(folder, 'lib')).map((python) => `lib/${python}/site-packages`);
  return names.map((name) => join(folder, name)).filter((path) => entryAt(path)?.isDirectory());
}

/** One file of each package tells. What is installed in the sandbox is copied, since its cache is on another mount. */
function isLinked(store: string): boolean {
  const changedMs = entryAt(store)?.ctimeMs ?? 0;
  const known = linkedByFolder.get(store);
  if (known?.changedMs === changedMs) return known.isLinked;
  // `@types+node@24.0.0` holds `@types/node`.
  const samplesOf = (name: string): string[] =>
    name.endsWith('.dist-info')
      ? ['METADATA']
      : [`node_modules/${name.replace(/(?<=.)@.*/, '').replace('+', '/')}/package.json`, 'package/package.json'];
  const isLinked = namesIn(store).some((name) =>
    samplesOf(name).some((sample) => (entryAt(join(store, name, sample))?.nlink ?? 0) > 1),
  );
  linkedByFolder.set(store, { changedMs, isLinked });
  return isLinked;
}

/** pnpm links a `file:libs/ui` dependency to the project's own files, as `ui@file+libs+ui`. Those names are all inside. */
function withoutLocalPackages(files: string[], stores: string[]): string[] {
  const names = files.length > 0 ? stores.flatMap(namesIn) : [];
  const local = names.flatMap((name) => /(?:^|@)file\+([^_]+)/.exec(name)?.[1]?.replaceAll('+', '/') ?? []);
  return files.filter((path) => !local.some((folder) => path.startsWith(`${folder}/`)));
}

function onlyReplaces(parts: Part[]): boolean {
  const changing = parts.filter((part) => part.writes.length > 0 || !isReading(readOnlyUse(wordsOf(part))));
  const replaces = (part: Part): boolean => part.writes.length === 0 && replacesFiles.test(wordsOf(part)[0] ?? '');
  return changing.length > 0 && changing.every(replaces);
}

function changesPackages(words: string[], store: string): boolean {
  // Prisma generates its client among the packages.
  if (installsPackages(words) || /\bprisma (generate|migrate|db)\b/.test(innerCommand(words).join(' '))) return true;
  // `uv run` first installs whatever is missing.
  const isNewer = (name: string): boolean =>
    (entryAt(join(store, '../../../..', name))?.mtimeMs ?? 0) > (entryAt(store)?.mtimeMs ?? 0);
  const line = words.join(' ');
  return (
    /\buv run\b/.test(line) &&
    (/ --(all-)?(extra|group|package)/.test(line) || ['pyproject.toml', 'uv.lock'].some(isNewer))
  );
}

function targetsOf(part: Part): string[] {
  const words = wordsOf(part);
  return [...part.writes.map(({ text }) => text), ...(words.some((word) => writesInPlace.test(word)) ? words : [])];
}

function namesIn(folder: string): string[] {
  return ifReadable(() => readdirSync(folder)) ?? [];
}
