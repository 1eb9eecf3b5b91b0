import { copyFileSync, existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ifReadable } from '../../platform/disk.ts';
import { runProgram } from '../../platform/processes/launch.ts';
import { realPath } from '../../platform/real-path.ts';
import { sha256 } from '../../platform/text.ts';
import { whyFolderIsLeftOut } from '../../workspace/generated-folders.ts';
import { isInside } from '../../workspace/paths.ts';
import { actionTimeoutMs, type Git, outputOf } from '../repository.ts';
import type { WorktreeRecord } from './record.ts';

// What a fresh worktree needs beyond its tracked files.

const maxConfigBytes = 1e6;
/** `.env`, `.npmrc`, `AGENTS.local.md`, `local_settings.py`, `secrets.yml`, `master.key` */
const configName =
  /^\.|(^|[._-])(local|config|settings)[._-]|\.(env|json|ya?ml|toml|ini|cfg|conf|properties|tfvars|pem|key|crt)$/i;
/** `.DS_Store`, `.eslintcache`, `.coverage`, `.a.swp`, `config.pyc` */
const litterName = /^\.(DS_Store|coverage)$|cache$|\.(sw.|log|pid|pyc|o|class|map|tsbuildinfo)$/;

interface Furnished {
  copied: string[];
  uncommitted: number;
  problems: string[];
  output?: string;
}

/** What `git status` finds. An ignored folder is one entry, with a final slash. */
export async function readWorkingState(git: Git): Promise<{ changed: string[]; ignored: string[] }> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignored=matching'];
  const entries = await git.in(git.cwd, { GIT_OPTIONAL_LOCKS: '0' }).names(['status', ...flags]);
  const paths = (areIgnored: boolean): string[] =>
    entries.filter((entry) => entry.startsWith('!!') === areIgnored).map((entry) => entry.slice('XY '.length));
  return { changed: paths(false), ignored: paths(true).filter((path) => !litterName.test(basename(path))) };
}

/** The ignored files and folders that could hold work, each with a stamp that differs once anything in it has changed. */
export async function stampIgnored(worktree: Git): Promise<Record<string, string>> {
  const { ignored } = await readWorkingState(worktree);
  const paths = ignored.filter((path) => !whyFolderIsLeftOut(join(worktree.cwd, path)));
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [path, await stampOf(join(worktree.cwd, path))])),
  );
}

async function stampOf(path: string): Promise<string> {
  // What vanishes or cannot be read meanwhile counts as empty.
  const entry = await lstat(path).catch(() => undefined);
  if (!entry?.isDirectory()) return `${entry?.size} ${entry?.mtimeMs}`;
  if (whyFolderIsLeftOut(path)) return '';
  const names = (await readdir(path).catch(() => [])).sort();
  return sha256(JSON.stringify([names, await Promise.all(names.map((name) => stampOf(join(path, name))))]));
}

/** The submodules of the commit that is checked out, as `[path, commit]`. */
export async function submodulesOf(git: Git): Promise<[path: string, commit: string][]> {
  if (!existsSync(join(git.cwd, '.gitmodules'))) return [];
  const entries = await git.names(['ls-files', '-z', '--stage']);
  return entries.flatMap((entry) => {
    const [, commit, path] = entry.match(/^160000 (\w+) 0\t(.*)$/s) ?? [];
    return commit && path ? [[path, commit] as [string, string]] : [];
  });
}

/** Gives the worktree its submodules and config files, runs the set-up command, and notes the result in `record`. */
export async function furnish(git: Git, record: WorktreeRecord, setupCommand?: string): Promise<Furnished> {
  const [checkout, worktree] = [git.in(record.checkout), git.in(record.folder)];
  const problems = await addSubmodules(checkout, worktree);
  const { changed, ignored } = await readWorkingState(checkout);
  const copied = await copyConfigFiles(checkout.cwd, worktree, ignored);
  const setup = setupCommand ? await runSetup(git, record, setupCommand) : undefined;
  if (setup && setup.exitCode !== 0) problems.push(`The set-up command failed: ${setupCommand}`);
  record.ignored = await stampIgnored(worktree);
  return { copied, uncommitted: changed.length, problems, output: setup && outputOf(setup) };
}

/** Each becomes a worktree of the user's own copy, so no network is needed, and commits made in it outlive it. */
async function addSubmodules(checkout: Git, worktree: Git): Promise<string[]> {
  const problems: string[] = [];
  for (const [path, commit] of await submodulesOf(worktree)) {
    const [source, target] = [checkout.in(join(checkout.cwd, path)), worktree.in(join(worktree.cwd, path))];
    if (!existsSync(join(source.cwd, '.git'))) continue;
    const added = await source.run(['worktree', 'add', '--force', '--detach', target.cwd, commit]);
    if (added.exitCode === 0) problems.push(...(await addSubmodules(source, target)));
    else problems.push(`The submodule ${path} was left empty: ${outputOf(added)}`);
  }
  return problems;
}

async function copyConfigFiles(checkout: string, worktree: Git, ignored: string[]): Promise<string[]> {
  const candidates = ignored.filter((path) => {
    if (!configName.test(basename(path))) return false;
    const entry = ifReadable(() => statSync(join(checkout, path)));
    return entry?.isFile() && entry.size <= maxConfigBytes;
  });
  // A file that only an uncommitted `.gitignore` names would be committed with the worktree's work.
  const { stdout } = await worktree.run(['check-ignore', '-z', '--stdin'], candidates.join('\0'));
  const paths = stdout.toString().split('\0').filter(Boolean);
  for (const path of paths) {
    const [source, target] = [realPath(join(checkout, path)), join(worktree.cwd, path)];
    mkdirSync(dirname(target), { recursive: true });
    // A command may have made a link to a file that the sandbox hides, and a copy would bring that into view.
    if (isInside(checkout, source)) copyFileSync(source, target);
    else symlinkSync(source, target);
  }
  return paths;
}

function runSetup(git: Git, { project }: WorktreeRecord, command: string): ReturnType<typeof runProgram> {
  const [shell, flags] = process.platform === 'win32' ? ['powershell', ['-NoProfile', '-Command']] : ['bash', ['-c']];
  const env = { ...git.env, BELAY_PROJECT: project };
  return runProgram(shell, [...flags, command], { cwd: git.cwd, env, signal: git.signal, timeoutMs: actionTimeoutMs });
}
