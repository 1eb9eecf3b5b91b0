import { readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { ifReadable } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { isInside } from '../workspace/paths.ts';
import { entryAt, type Mount, resolved } from './mounts.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** In the home folder. Where a tool keeps a token beside its programs, as cargo does, only the programs are named. */
const knownFolders =
  words(`.nvm .fnm .volta .nodenv .n .bun/bin .bun/install/global .deno/bin .asdf .tool-versions .proto
  .pyenv .rye miniconda3 anaconda3 miniforge3 mambaforge .conda/envs .pixi .virtualenvs .local/pipx .local/lib
  .rustup .cargo/bin .cargo/env go/bin sdk .goenv .sdkman .jenv .jdks .rbenv .rvm .rubies .gem/ruby .ghcup .opam .juliaup
  .nix-profile .linuxbrew .local/share/fnm .local/share/mise .local/share/pnpm .local/share/pipx .local/share/uv/python
  .local/share/uv/tools .local/share/virtualenvs .local/share/gem/ruby .cache/ms-playwright .cache/pypoetry/virtualenvs
  .config/git/ignore .config/git/attributes Library/pnpm Library/Python`);
const namedByVariables = words(`JAVA_HOME GOROOT RUSTUP_HOME PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR
  VIRTUAL_ENV CONDA_PREFIX DOTNET_ROOT ANDROID_HOME HOMEBREW_PREFIX PLAYWRIGHT_BROWSERS_PATH SSL_CERT_FILE SSL_CERT_DIR
  NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO`);
/** What the programs in a `bin` folder need of the folder around it, which may as well be `~/.local` or a project. */
const besideBin = words('lib lib64 libexec include pyvenv.cfg');

/**
 * The user's programs and what they need to run, read-only. `isSystem` tells what is visible anyway. Nothing in `root`
 * is followed, because a command could turn it into a link to anywhere.
 */
export function toolchainMounts(
  environment: Environment,
  { home, root, isSystem }: { home: string; root: string; isSystem(path: string): boolean },
  more: string[],
): Mount[] {
  const isUsable = (path: string): boolean => isAbsolute(path) && !isInside(root, resolved(dirname(path)) ?? path);
  const onPath = (environment.PATH ?? '').split(delimiter).filter(isUsable);
  const programs = [process.execPath, ...onPath.filter((folder) => !isSystem(folder)).flatMap(linkTargetsIn)];
  const paths = [
    ...knownFolders.map((name) => join(home, name)),
    ...namedByVariables.flatMap((name) => environment[name] ?? []),
    ...onPath.flatMap(withItsLibraries),
    ...programs.flatMap((file) => (basename(dirname(file)) === 'bin' ? withItsLibraries(dirname(file)) : file)),
    // Electron needs the files beside it.
    ...(process.versions.electron ? [dirname(process.execPath)] : []),
    ...more,
  ];

  const realHome = resolved(home) ?? home;
  const mounts: Mount[] = [];
  for (const given of [...new Set(paths)].filter(isUsable).sort((a, b) => a.length - b.length)) {
    const source = resolved(given);
    if (!source || isInside(source, realHome) || isInside(root, source) || isInside(source, root)) continue;
    for (const path of [source, resolve(given)]) {
      if (isSystem(path) || mounts.some((mount) => isInside(mount.path, path))) continue;
      mounts.push({ path, access: 'read', ...(path !== source && { source }) });
    }
  }
  return mounts;
}

function withItsLibraries(folder: string): string[] {
  if (basename(folder) === '.bin') return [dirname(folder)];
  return basename(folder) === 'bin' ? [folder, ...besideBin.map((name) => join(dirname(folder), name))] : [folder];
}

function linkTargetsIn(folder: string): string[] {
  const real = resolved(folder);
  if (!real || basename(folder) === '.bin') return [];
  // A folder that cannot be listed still has its programs found by name.
  const entries = ifReadable(() => readdirSync(real, { withFileTypes: true })) ?? [];
  const links = entries.filter((entry) => entry.isSymbolicLink());
  return links.flatMap(({ name }) => resolved(join(real, name)) ?? []).filter((file) => entryAt(file)?.isFile());
}
