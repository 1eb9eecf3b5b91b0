import { execSync, spawnSync } from 'node:child_process';
import { messageOf } from '#shared/errors.ts';

/** Makes sure that Electron, and Xvfb if it is wanted, can start. Only root installs anything. */
export function ensureLinuxLibraries(executable: string, needsXvfb: boolean): void {
  const lacksLibraries = spawnSync('ldd', [executable], { encoding: 'utf8' }).stdout?.includes('not found');
  install([
    ...(lacksLibraries ? electronPackages() : []),
    ...(needsXvfb && !(isOnPath('xvfb-run') && isOnPath('xauth')) ? ['xvfb', 'xauth'] : []),
  ]);
}

/** A pull request is tested with GitHub's own command. */
export function ensureGh(): void {
  if (process.platform === 'linux' && !isOnPath('gh')) install(['gh']);
}

/** Stored keys are tested against a real keyring, on a bus of its own. */
export function ensureKeyring(): void {
  if (!['gnome-keyring-daemon', 'dbus-daemon', 'dbus-send'].every(isOnPath)) install(['gnome-keyring', 'dbus']);
}

/** With the linker that `npm run test:wine` needs. */
export function ensureWine(): void {
  install([...(isOnPath('wine') ? [] : ['wine', 'wine64']), ...(isOnPath('ld') ? [] : ['binutils'])]);
}

/** Belay works without it, so a failure is only a warning. */
export function ensureBubblewrap(): void {
  try {
    if (process.platform === 'linux' && !isOnPath('bwrap')) install(['bubblewrap']);
  } catch (error) {
    console.warn(`There will be no sandbox, so commands will ask first. ${messageOf(error)}`);
  }
}

function install(names: string[]): void {
  const packages = names.join(' ');
  if (!packages) return;

  if (!isOnPath('apt-get')) {
    throw new Error(`System packages are missing. Install your distribution's equivalents of: ${packages}`);
  }
  const command = `apt-get update -qq && apt-get install -y -qq --no-install-recommends ${packages}`;
  if (process.getuid?.() !== 0) throw new Error(`System packages are missing. Run:\n\n  sudo sh -c '${command}'\n`);
  console.error(`Installing ${packages}…`);
  execSync(command, {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}

function electronPackages(): string[] {
  // Debian 13 and Ubuntu 24.04 renamed their libraries for 64-bit time, and apt resolves all but ALSA by the old name.
  const alsa = spawnSync('dpkg-query', ['-W', 'libssl3t64']).status === 0 ? 'libasound2t64' : 'libasound2';
  return [alsa, 'libgtk-3-0', 'libnss3', 'libgbm1', 'libxss1', 'libnotify4', 'libsecret-1-0', 'fonts-dejavu-core'];
}

function isOnPath(program: string): boolean {
  return spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;
}
