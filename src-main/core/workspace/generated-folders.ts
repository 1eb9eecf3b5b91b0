import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { LeftOutReason } from '#shared/events/index.ts';

// The folders that hold nobody's work, because a tool makes or keeps them.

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
