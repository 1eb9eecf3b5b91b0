import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { workspacePath } from '../../workspace/paths.ts';
import { commandsWithin, isFlag, programName, singleFlags } from '../rules.ts';
import type { Policy } from '../verdict.ts';
import { isFolder } from './parts.ts';
import { realPath } from './places.ts';
import { listGitNames } from './probe.ts';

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

/**
 * What work a command would throw away, or have git start. No rule covers such a command. Every file at risk is named,
 * so that an approval no longer fits once there is another.
 */
export async function discardConcerns(words: string[], cwd: string, policy: Policy): Promise<string[]> {
  const concerns = await Promise.all(commandsWithin(words).map((command) => discardConcern(command, cwd, policy)));
  return [...new Set(concerns.filter((concern) => concern !== undefined))];
}

async function discardConcern([name, ...args]: string[], cwd: string, policy: Policy): Promise<string | undefined> {
  const program = programName(name);
  if (program === 'git') return gitConcern(args, cwd, policy);
  const operands = args.filter((arg) => !isFlag(arg));
  if (program !== 'rm' || operands.length === 0) return undefined;
  const files = await changedFiles(policy, cwd, ['-uno', '--', ...operands]);
  return files.length > 0 ? `It deletes uncommitted changes${naming(' in', files)}.` : undefined;
}

async function gitConcern(args: string[], cwd: string, policy: Policy): Promise<string | undefined> {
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
    `It discards uncommitted changes${naming(' in', await changedFiles(policy, directory, ['-uno', '--', ...only]))}.`;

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
        '-uall',
        ...(has('-x', '-X') ? ['--ignored=matching'] : []),
        '--',
        ...(paths.length > 0 ? paths : ['.']),
      ];
      return `It deletes files that Git does not track${naming(':', await changedFiles(policy, directory, listing, /^[?!]/))}.`;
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

/** Named as in the workspace. The user's own come first, since the agent can make its changes again. */
async function changedFiles(policy: Policy, directory: string, args: string[], state = /^/): Promise<string[]> {
  if (!isFolder(directory)) return [];
  const entries = await listGitNames('status', ['--porcelain', '-z', '--no-renames', ...args], directory);
  if (!entries?.length) return [];
  const [up = ''] = (await listGitNames('rev-parse', ['--show-cdup'], directory)) ?? [];
  const files = entries
    .filter((entry) => state.test(entry))
    .map((entry) => workspacePath(policy.workspace, join(directory, up.trim(), entry.slice('XY '.length))));
  const isAgents = (file: string): number => Number(policy.changedByAgent?.(file) ?? false);
  return files.sort((one, other) => isAgents(one) - isAgents(other));
}

function naming(lead: string, files: string[]): string {
  return files.length > 0 ? `${lead} ${files.join(', ')}` : '';
}
