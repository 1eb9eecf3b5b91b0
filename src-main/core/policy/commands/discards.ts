import { existsSync } from 'node:fs';
import { count } from '#shared/format.ts';
import { isFlag, programName, singleFlags } from '../rules.ts';
import { isFolder } from './parts.ts';
import { realPath } from './places.ts';
import { listGitNames } from './probe.ts';

const namesShown = 8;
/** The flags and words with which a subcommand of git runs a program that its arguments name. */
const programStarters = new Map(
  Object.entries({
    fetch: ['--upload-pack'],
    pull: ['--upload-pack'],
    'ls-remote': ['--upload-pack', '--exec'],
    push: ['--receive-pack', '--exec'],
    archive: ['--exec'],
    clone: ['--upload-pack', '-u', '--config', '-c', '--template'],
    rebase: ['--exec', '-x'],
    difftool: ['--extcmd', '-x'],
    bisect: ['run'],
    submodule: ['foreach'],
  }),
);

/** What work a command would throw away, or have git start, if any. No rule covers such a command. */
export async function discardConcern([name, ...args]: string[], cwd: string): Promise<string | undefined> {
  const program = programName(name);
  if (program === 'git') return gitConcern(args, cwd);
  const operands = args.filter((arg) => !isFlag(arg));
  if (program !== 'rm' || operands.length === 0) return undefined;
  const files = await changedFiles(cwd, ['-uno', '--', ...operands]);
  return files.length > 0 ? `It deletes uncommitted changes${naming('in', files)}.` : undefined;
}

async function gitConcern(args: string[], cwd: string): Promise<string | undefined> {
  const at = args.findIndex(
    (arg, index) => !isFlag(arg) && !/^(-[Cc]|--git-dir|--work-tree)$/.test(args[index - 1] ?? ''),
  );
  const [subcommand = '', ...rest] = args.slice(at);
  const directory = args
    .slice(0, at)
    .reduce((from, arg, index) => (args[index - 1] === '-C' ? realPath(from, arg) : from), cwd);
  const operands = rest.filter((arg) => !isFlag(arg));
  const flags = rest.filter(isFlag).flatMap(singleFlags);
  // Git accepts any unambiguous start of a long flag.
  const has = (...names: string[]): boolean =>
    flags.some((flag) => flag !== '--' && names.some((name) => name.startsWith(flag)));
  const starters = programStarters.get(subcommand) ?? [];
  if (has(...starters) || starters.includes(operands[0] ?? '')) return 'It has Git run another program.';
  const isForced = has('-f', '--force', '--force-with-lease', '--discard-changes');
  const paths = rest.includes('--')
    ? rest.slice(rest.indexOf('--') + 1)
    : operands.filter((operand) => /[*?:]/.test(operand) || existsSync(realPath(directory, operand)));
  const discards = async (only: string[]): Promise<string> =>
    `It discards uncommitted changes${naming('in', await changedFiles(directory, ['-uno', '--', ...only]))}.`;

  switch (subcommand) {
    case 'reset':
      return has('--hard', '--merge') ? discards([]) : undefined;
    case 'checkout':
      return isForced || has('--pathspec-from-file') || (paths.length > 0 && !has('-b')) ? discards(paths) : undefined;
    case 'switch':
    case 'rm':
      return isForced ? discards(paths) : undefined;
    case 'restore':
      return has('-S', '--staged') && !has('-W', '--worktree') ? undefined : discards(paths);
    case 'clean': {
      if (has('-n', '--dry-run')) return undefined;
      const listing = [
        '-unormal',
        ...(has('-x', '-X') ? ['--ignored'] : []),
        '--',
        ...(paths.length > 0 ? paths : ['.']),
      ];
      return `It deletes files that Git does not track${naming('such as', await changedFiles(directory, listing, /^[?!]/))}.`;
    }
    case 'stash':
      return /^(drop|clear)$/.test(operands[0] ?? '') ? 'It discards stashed changes.' : undefined;
    case 'branch':
      return isForced || has('-D', '-M') ? 'It can discard commits that are on no other branch.' : undefined;
    case 'worktree':
      return isForced && operands[0] === 'remove' ? 'It discards the uncommitted changes of a worktree.' : undefined;
    case 'push':
      return isForced || has('-d', '--delete', '--mirror', '--prune') || operands.some((ref) => /^[+:]/.test(ref))
        ? 'It can discard commits on the remote.'
        : undefined;
    default:
      return undefined;
  }
}

async function changedFiles(directory: string, args: string[], state = /^/): Promise<string[]> {
  if (!isFolder(directory)) return [];
  const entries = await listGitNames('status', ['--porcelain', '-z', '--no-renames', ...args], directory);
  return (entries ?? []).filter((entry) => state.test(entry)).map((entry) => entry.slice('XY '.length));
}

function naming(preposition: string, files: string[]): string {
  if (files.length === 0) return '';
  const more = files.length > namesShown ? ` and ${count(files.length - namesShown, 'more file')}` : '';
  return ` ${preposition} ${files.slice(0, namesShown).join(', ')}${more}`;
}
