import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import type { LeftOutReason } from '#shared/events/index.ts';
import { isInside } from '../../workspace/paths.ts';
import { realPath } from '../../workspace/user-file.ts';
import { maxCopyBytes } from '../copies.ts';

export interface TrackerLimits {
  maxFileBytes: number;
  /** What one mirror may hold of the root as it is now. With older versions it may grow to twice that. */
  maxBytes: number;
  maxEntries: number;
}

export const defaultLimits: TrackerLimits = { maxFileBytes: maxCopyBytes, maxBytes: 2e9, maxEntries: 250_000 };

/** The root as a whole cannot be tracked. The message says why. */
export class NotCovered extends Error {}

const repositories = new Set(['.git', '.hg', '.svn', '.jj']);
const dependencies = new Set(['node_modules', 'bower_components', '.pnpm-store', '.tox', '.nox']);
const caches = new Set([
  ...['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.gradle', '.dart_tool', '.zig-cache'],
  ...['.cache', '.parcel-cache', '.turbo', '.next', '.nuxt', '.svelte-kit', '.angular'],
]);

/** In a worktree or a submodule, `.git` is a file. */
export function isRepository(name: string): boolean {
  return repositories.has(name);
}

/** A name such as `target` or `venv` may as well hold source, so those are known by what a tool leaves in them. */
export function whyFolderIsLeftOut(folder: string): LeftOutReason | undefined {
  const name = basename(folder);
  const has = (path: string): boolean => existsSync(join(folder, path));
  if (isRepository(name)) return 'repository';
  if (caches.has(name)) return 'cache';
  if (dependencies.has(name) || has('pyvenv.cfg')) return 'rebuilt';
  if (name === 'target' && ['../Cargo.toml', '../pom.xml', '../build.sbt'].some(has)) return 'cache';
  return has('CACHEDIR.TAG') ? 'cache' : undefined;
}

export function holdsHome(root: string): boolean {
  return isInside(root, realPath(homedir()));
}
