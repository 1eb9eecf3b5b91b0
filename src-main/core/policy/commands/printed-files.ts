import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { nearestRealPath } from '../../platform/real-path.ts';
import { repositoryTop } from '../../workspace/dot-git.ts';
import { foldersUpFrom, isInside, isReadableFolder } from '../../workspace/paths.ts';
import { ripgrepPath } from '../../workspace/ripgrep.ts';
import { belongsToGit, holdsSecrets, placeConcern } from '../places.ts';
import { isSecretFile } from '../sensitive-paths.ts';
import type { Policy } from '../verdict.ts';
import { listGitNames, listNames } from './probe.ts';
import type { Flag, Reading } from './read-only.ts';

// A search or a diff prints files that it does not name. To learn which, it is first run for their names alone.

type Call = NonNullable<Reading['call']>;

const searchOutput = /^(-[clqoZ\d]|--(count.*|files-with.*|quiet|json|stats|null|vimgrep|color|heading|break|only.*))$/;
const showsPatch = /^(-[puUW]|--(patch|unified|word-diff|color-words|function-context|check))$/;
const hidesPatch = /^(-s|--(no-patch|quiet|stat|shortstat|numstat|name-only|name-status|summary))$/;
const showsDiff = /^git (diff|show|log|stash show)$/;
const unknown = 'Belay could not tell which files it would print.';

/** Why the files that a read-only command would print need approval, if they do. */
export async function printConcern(
  call: Call,
  cwd: string,
  isPiped: boolean,
  policy: Policy,
): Promise<string | undefined> {
  const directory = nearestRealPath(cwd, call.folder);
  if (!isReadableFolder(directory)) return undefined;
  if (call.program.startsWith('git ') && mayBeBareRepository(directory, policy.workspace)) {
    return 'Git could take this folder for a bare repository, whose settings can run programs.';
  }
  const hasFolder = call.files.some((file) => isReadableFolder(nearestRealPath(directory, file)));
  if (call.program === 'diff') return hasFolder ? unknown : undefined;
  if (await namesBlob(call, directory)) return unknown;
  const names = await printedNames(call, directory, hasFolder, isPiped);
  if (!names) return unknown;
  // Git names the files of a diff from the top of the repository, which may be above the workspace.
  const isFromTop = showsDiff.test(call.program) && !call.flags.some(({ name }) => name === '--relative');
  const base = isFromTop ? (repositoryTop(directory) ?? directory) : directory;
  // `git show HEAD:docs/a.md` prints a file that no diff lists.
  const shown =
    call.program === 'git show' ? call.files.flatMap((file) => /^[^:]*:(?![./])(.+)/.exec(file)?.[1] ?? []) : [];
  for (const name of [...names, ...shown]) {
    // Of a link, git prints only where it leads.
    const path = call.program.startsWith('git ') ? join(base, name) : nearestRealPath(base, name);
    const concern = placeConcern(path, policy) ?? (isSecretFile(name.replace(/^.*:/, '')) && holdsSecrets);
    if (concern && concern !== belongsToGit)
      return `It would print from ${name.replace(/^\.\//, '')}, which ${concern}.`;
  }
  return undefined;
}

async function printedNames(
  call: Call,
  directory: string,
  hasFolder: boolean,
  isPiped: boolean,
): Promise<string[] | undefined> {
  const { program, args, flags, operands, files } = call;
  const has = (pattern: RegExp): boolean => flags.some(({ name }) => pattern.test(name));
  // For ripgrep, -L follows links. For the others it lists the files that do not match.
  const kept = flags.filter(({ name }) => !searchOutput.test(name) && (name !== '-L' || program === 'rg'));
  const search = [...kept.flatMap(spell), '-l', '--null', '--color=never'];

  if (/^[ef]?grep$/.test(program)) {
    const descends = has(/^(-[rR]|--recursive)$/) && (hasFolder || files.length === 0);
    return descends ? listNames(program, [...search, '--', ...operands], directory) : [];
  }
  if (program === 'rg') {
    if (has(/^--files$/) || !(hasFolder || (files.length === 0 && !isPiped))) return [];
    return listNames(await ripgrepPath(), [...search, '--', ...operands, ...(hasFolder ? [] : ['.'])], directory);
  }
  if (program === 'git grep') {
    const end = args.includes('--') ? args.length - args.indexOf('--') - 1 : 0;
    const rest = operands.toSpliced(operands.length - end, 0, '--');
    return listGitNames('grep', ['--no-textconv', ...search, ...rest], directory);
  }
  if (!showsDiff.test(program)) return [];
  if (program === 'git show' && files.length > 0 && files.every((file) => /^[^:]+:/.test(file))) return [];
  if (!has(showsPatch) && (/ (log|stash)/.test(program) || has(hidesPatch))) return [];
  const selection = args.filter((arg) => !hidesPatch.test(arg) && !/^--(graph|check|oneline|format|pretty)/.test(arg));
  // A rename would be listed under its new name alone.
  const namesOnly = ['--no-ext-diff', '--no-textconv', '--no-renames', '--name-only', '-z', '--format='];
  const at = selection.includes('--') ? selection.indexOf('--') : selection.length;
  const [, subcommand = '', ...verb] = program.split(' ');
  const names = await listGitNames(subcommand, [...verb, ...selection.toSpliced(at, 0, ...namesOnly)], directory);
  // A tag's message comes before the first name.
  return names?.flatMap((name) => name.split('\n'));
}

/** Git takes the hash of a file's contents in place of its name, and the hash does not say which file that is. */
async function namesBlob({ program, files }: Call, directory: string): Promise<boolean> {
  if (!/^git (diff|show|grep)$/.test(program)) return false;
  for (const [hash] of files.join(' ').matchAll(/(?<=^| |\.\.|-g)[\da-f]{4,}(?=$| |\^|\.\.)/gi)) {
    const found = await listGitNames('rev-parse', ['--quiet', '--verify', `${hash}^{blob}`], directory);
    if (found?.length !== 0) return true;
  }
  return false;
}

/** Ordinary edits can make one, since none of its files lies in a `.git`. */
function mayBeBareRepository(folder: string, workspace: string): boolean {
  const hasHead = (path: string): boolean => existsSync(join(path, 'HEAD')) && !isReadableFolder(join(path, 'HEAD'));
  return isInside(workspace, folder) && foldersUpFrom(folder, workspace).some(hasHead);
}

function spell({ name, value }: Flag): string[] {
  if (value === undefined) return [name];
  return name.startsWith('--') ? [`${name}=${value}`] : [name, value];
}
