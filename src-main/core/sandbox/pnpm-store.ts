import { readdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { ifReadable, makePrivateFolder, readTextIfFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { isInside } from '../workspace/paths.ts';
import { entryAt, type Mount, resolved } from './mounts.ts';

// pnpm writes its store's path into node_modules. Given another path, it refuses to add a package, and deletes them all
// before an install. So the project's own store appears at the path of the user's, and both can work on one node_modules.

/** The mount and the variables for that, where it applies. `folder` holds the project's caches. */
export function pnpmStore(
  folder: string,
  environment: Environment,
  { home, root }: { home: string; root: string },
): { mount: Mount; variables: Environment } | undefined {
  // Seatbelt cannot put one folder in the place of another, and npm warns of the variable.
  if (process.platform !== 'linux' || !usesPnpm(root)) return undefined;
  const path = usersStore(environment, home);
  const real = isAbsolute(path) && entryAt(path)?.isDirectory() && resolved(path);
  if (!real || isInside(root, real) || isInside(real, root)) return undefined;
  // Installed packages, and pnpm itself, may be links into such a store, which must then stay in view.
  if (namesIn(path).some((version) => entryAt(join(path, version, 'links')))) return undefined;
  // It is outside the other caches, where a command could make it a link.
  const source = join(folder, 'pnpm-store');
  makePrivateFolder(source);
  return {
    mount: { path, access: 'write', source },
    variables: { npm_config_store_dir: path, pnpm_config_store_dir: path },
  };
}

function usesPnpm(root: string): boolean {
  return ['.', ...namesIn(root)].some((name) => entryAt(join(root, name, 'pnpm-lock.yaml')));
}

function usersStore(environment: Environment, home: string): string {
  const {
    PNPM_HOME,
    XDG_DATA_HOME = join(home, '.local/share'),
    XDG_CONFIG_HOME = join(home, '.config'),
  } = environment;
  const settings = [join(home, '.npmrc'), join(XDG_CONFIG_HOME, 'pnpm/rc')].map(readTextIfFile).join('\n');
  const chosen = environment.npm_config_store_dir ?? /^store-dir\s*=\s*(.*\S)/m.exec(settings)?.[1];
  return join(chosen?.replace(/^~(?=\/)/, home) ?? join(PNPM_HOME ?? join(XDG_DATA_HOME, 'pnpm'), 'store'), '.');
}

function namesIn(folder: string): string[] {
  return ifReadable(() => readdirSync(folder)) ?? [];
}
