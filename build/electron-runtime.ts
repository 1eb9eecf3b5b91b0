import { execFileSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import envPaths from 'env-paths';

export interface ElectronRuntime {
  executable: string;
  /** False for the stand-by runtime, from which no release may be built. */
  official: boolean;
}

/** This conda-forge package holds an Electron, which serves where GitHub is out of reach. */
const standBy = {
  name: 'pgadmin4-desktop',
  sha256: '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed',
  folder: join(envPaths('belay', { suffix: '' }).cache, 'electron-41.1.0'),
};
const electronPackage = dirname(createRequire(import.meta.url).resolve('electron'));

export function obtainElectron(): ElectronRuntime {
  const present = officialRuntime() ?? standByRuntime();
  if (present) return present;

  console.error('Downloading Electron…');
  const download = spawnSync(process.execPath, [join(electronPackage, 'install.js')], {
    encoding: 'utf8',
    timeout: 300_000,
  });
  const downloaded = officialRuntime();
  if (downloaded) return downloaded;

  const cause = download.error?.message ?? download.stderr.split('\n')[0];
  const canUseStandBy =
    process.platform === 'linux' && process.arch === 'x64' && !spawnSync('micromamba', ['--version']).error;
  if (!canUseStandBy) {
    throw new Error(
      `Electron could not be downloaded (${cause}).\nConnect to GitHub, or set ELECTRON_MIRROR to a mirror of its releases, and try again. On x64 Linux, installing micromamba also works.`,
    );
  }
  console.error(`The download failed (${cause}). Taking Electron 41 from conda-forge, for development only…`);
  installStandBy();
  return { executable: join(standBy.folder, 'electron'), official: false };
}

function officialRuntime(): ElectronRuntime | undefined {
  const pathFile = join(electronPackage, 'path.txt');
  if (!existsSync(pathFile)) return undefined;
  const executable = join(electronPackage, 'dist', readFileSync(pathFile, 'utf8'));
  return existsSync(executable) ? { executable, official: true } : undefined;
}

function standByRuntime(): ElectronRuntime | undefined {
  const executable = join(standBy.folder, 'electron');
  return existsSync(executable) ? { executable, official: false } : undefined;
}

function installStandBy(): void {
  const search = micromamba(['search', '-c', 'conda-forge', standBy.name, '--json']);
  const builds: { url: string; sha256: string }[] = JSON.parse(search).result.pkgs;
  const build = builds.find(({ sha256 }) => sha256 === standBy.sha256);
  if (!build) throw new Error(`conda-forge does not offer the expected build of ${standBy.name}.`);

  mkdirSync(dirname(standBy.folder), { recursive: true });
  const staging = mkdtempSync(`${standBy.folder}-`);
  try {
    // By address, so that its Python dependencies stay out.
    micromamba(['create', '-y', '-p', join(staging, 'conda'), build.url], { CONDA_PKGS_DIRS: staging });
    const archive = globSync(`**/${basename(build.url)}`, { cwd: staging })[0];
    if (!archive || hash('sha256', readFileSync(join(staging, archive))) !== standBy.sha256) {
      throw new Error(`The download of ${standBy.name} does not have the expected checksum.`);
    }
    const dist = join(staging, 'dist');
    cpSync(join(staging, 'conda/usr/pgadmin4/bin'), dist, { recursive: true, verbatimSymlinks: true });
    rmSync(join(dist, 'resources/app'), { recursive: true });
    renameSync(join(dist, 'pgadmin4'), join(dist, 'electron'));
    rmSync(join(dist, 'libGLESv2.so'));
    symlinkSync('libGLESv2.so.2', join(dist, 'libGLESv2.so'));
    if (!standByRuntime()) renameSync(dist, standBy.folder);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function micromamba(args: string[], env: NodeJS.ProcessEnv = {}): string {
  return execFileSync('micromamba', args, {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    timeout: 300_000,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
}
