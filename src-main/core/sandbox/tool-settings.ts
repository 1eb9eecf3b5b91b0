import { existsSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { makePrivateFolder, readText, readTextIfFile, replaceFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { isSecretName, secretsInVariable } from '../platform/secret-values.ts';
import { sha256 } from '../platform/text.ts';
import { type GitSetting, gitConfigText, gitSettings } from './git-config.ts';
import { entryAt, type Mount, read, write } from './mounts.ts';
import { pnpmStore } from './pnpm-store.ts';

/** `_authToken=…`, `password = …`, `http.extraheader`, `credential.helper` */
const credentialKey = /token|password|secret|_auth|extraheader|credential|cookie|api.?key/i;
/** The `me:hunter2@` of `https://me:hunter2@example.com` */
const userInfo = /(?<=(?:https?|socks\w*):\/\/)[^/\s@]+@/g;
/** They lead to the user's own sockets, or name a proxy that cannot be reached from inside. */
const ofNoUse =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_\w+|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|TMUX|\w+_proxy)$/i;

/** Each tool's folder in the project's cache. Most others follow XDG_CACHE_HOME. */
const caches = {
  XDG_CACHE_HOME: 'xdg',
  XDG_STATE_HOME: 'state',
  npm_config_cache: 'npm',
  npm_package_config_node_gyp_devdir: 'node-gyp',
  PNPM_HOME: 'pnpm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  COREPACK_HOME: 'corepack',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
};
/** These are in the project as a rule, where a read-only session cannot write. */
const readOnlyCaches = { CARGO_TARGET_DIR: 'target', MYPY_CACHE_DIR: 'mypy', RUFF_CACHE_DIR: 'ruff' };
/** Nobody should be asked about a connection that only looks for updates or sends statistics. */
const quiet = {
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DO_NOT_TRACK: '1',
};

export interface ToolSettings {
  mounts: Mount[];
  variables: Record<string, string | undefined>;
  readOnlyVariables: Record<string, string>;
  /** The user's variables that hold secrets, which commands do not get. */
  withheld: string[];
  /** Files that the user's git settings name, such as their list of what to ignore. */
  gitFiles: string[];
}

/**
 * Gives tools caches that only this project's confined commands use, so that nothing put there runs outside, and copies
 * of the user's settings without their credentials. `folder` holds both.
 */
export async function prepareTools(
  folder: string,
  environment: Environment,
  { home, root }: { home: string; root: string },
): Promise<ToolSettings> {
  const [cache, copies, ownCargoHome] = [join(folder, 'cache'), join(folder, 'settings'), join(folder, 'cargo')];
  const config = environment.XDG_CONFIG_HOME ?? join(home, '.config');
  for (const path of [cache, copies, ownCargoHome]) makePrivateFolder(path);
  const copy = (name: string, ...candidates: (string | undefined)[]): string => {
    const file = candidates.find((path) => path && existsSync(path));
    return save(folder, name, withoutCredentials((file && readTextIfFile(file)) ?? ''));
  };

  const git = await harmlessGitSettings(['--global'], root, environment);
  const cargoHome = environment.CARGO_HOME ?? join(home, '.cargo');
  const cargoConfig = copy('cargo.toml', join(cargoHome, 'config.toml'), join(cargoHome, 'config'));
  // Cargo has no variable for its settings. Its home is a mount of its own, so no command can make it a link.
  const cargoLink = join(ownCargoHome, 'config.toml');
  if (!entryAt(cargoLink)) symlinkSync(cargoConfig, cargoLink);
  const browsers = join(home, '.cache/ms-playwright');
  const inCache = (folders: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(folders).map(([name, path]) => [name, join(cache, path)]));
  const withheld = Object.entries(environment).flatMap(([name, value]) => (isSecret(name, value) ? name : []));
  const removed = [...withheld, ...Object.keys(environment).filter((name) => ofNoUse.test(name))];
  const { npm_config_userconfig = environment.NPM_CONFIG_USERCONFIG, PIP_CONFIG_FILE, GOENV } = environment;
  const pnpm = pnpmStore(folder, environment, { home, root });
  return {
    mounts: [read(copies), write(cache), write(ownCargoHome), ...(pnpm ? [pnpm.mount] : [])],
    variables: {
      ...Object.fromEntries(removed.map((name) => [name, undefined])),
      ...(existsSync(browsers) && !environment.PLAYWRIGHT_BROWSERS_PATH && { PLAYWRIGHT_BROWSERS_PATH: browsers }),
      ...inCache(caches),
      ...pnpm?.variables,
      ...quiet,
      CARGO_HOME: ownCargoHome,
      GIT_CONFIG_GLOBAL: save(folder, 'gitconfig', gitConfigText(git)),
      npm_config_userconfig: copy('npmrc', npm_config_userconfig, join(home, '.npmrc')),
      PIP_CONFIG_FILE: copy('pip.conf', PIP_CONFIG_FILE, join(config, 'pip/pip.conf'), join(home, '.pip/pip.conf')),
      GOENV: copy('go.env', GOENV, join(config, 'go/env')),
    },
    readOnlyVariables: {
      ...inCache(readOnlyCaches),
      PYTEST_ADDOPTS: `${environment.PYTEST_ADDOPTS ?? ''} -o cache_dir=$TMPDIR/pytest`,
    },
    withheld,
    gitFiles: git
      .filter(([key]) => /^(core\.(excludesfile|attributesfile|hookspath)|commit\.template)$/.test(key))
      .map(([, path]) => path.replace(/^~(?=\/)/, home)),
  };
}

/** For those of the system's settings `files` that hold a credential: a copy without it, in the file's place. */
export async function cleanedCopies(
  files: string[],
  folder: string,
  environment: Environment,
  root: string,
): Promise<Mount[]> {
  const mounts: Mount[] = [];
  for (const path of files) {
    const text = readTextIfFile(path) ?? '';
    const cleaned = withoutCredentials(text);
    if (cleaned === text) continue;
    // Git's values can span lines, and it refuses to run with half of one.
    const copy =
      basename(path) === 'gitconfig'
        ? gitConfigText(await harmlessGitSettings(['--file', path], root, environment))
        : cleaned;
    mounts.push({ ...read(path), source: save(folder, sha256(path).slice(0, 16), copy) });
  }
  return mounts;
}

function save(folder: string, name: string, text: string): string {
  const file = join(folder, 'settings', name);
  if (readText(file) !== text) replaceFile(file, text, { sync: false });
  return file;
}

async function harmlessGitSettings(which: string[], root: string, environment: Environment): Promise<GitSetting[]> {
  const { settings } = await gitSettings([...which, '--includes'], root, environment);
  return settings.filter(
    ([key, value]) => !credentialKey.test(key) && !key.startsWith('include') && `${key} ${value}`.search(userInfo) < 0,
  );
}

function withoutCredentials(settings: string): string {
  const holdsCredential = (line: string): boolean => {
    // A line can set several keys, as in `corp = { index = "…", token = "…" }`. npm's `key` is a private key.
    const keys = [line.replace(/=.*/, ''), ...(line.match(/[\w-]+(?=["']?\s*=)/g) ?? [])];
    return !line.startsWith('[') && keys.some((key) => credentialKey.test(key) || key === 'key');
  };
  const kept = settings.split('\n').filter((line) => !holdsCredential(line));
  return kept.join('\n').replace(userInfo, '');
}

/** Git fails without `GIT_CONFIG_KEY_0` when `GIT_CONFIG_COUNT` is set, and it holds only a name. */
function isSecret(name: string, value: string): boolean {
  return isSecretName(name) && !name.startsWith('GIT_CONFIG_') && secretsInVariable(name, value).length > 0;
}
