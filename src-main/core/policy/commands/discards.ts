import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '#shared/format.ts';
import { nearestRealPath } from '../../platform/real-path.ts';
import { isReadableFolder, workspacePath } from '../../workspace/paths.ts';
import { commandsWithin, isFlag, programName, singleFlags } from '../rules.ts';
import type { Policy } from '../verdict.ts';
import { type GitCall, splitGitCall } from './git-writes.ts';
import { listGitNames } from './probe.ts';
import { onlyInIndex, onlyInStash } from './staged-only.ts';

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
 * and the latest commit, so that an approval no longer fits once there is another.
 */
export async function discardConcerns(
  words: string[],
  cwd: string,
  policy: Policy,
  { canUndo = false } = {},
): Promise<string[]> {
  const concerns: (string | undefined)[] = [];
  for (const [name, ...args] of commandsWithin(words)) {
    const program = programName(name);
    if (program === 'git') {
      const call = parseGitCall(args, cwd);
      concerns.push(canUndo ? undefined : await lostFiles(call, policy), await lostHistory(call, policy));
      concerns.push(await lostStaged(call, policy));
    }
    const operands = program === 'rm' && !canUndo ? args.filter((arg) => !isFlag(arg)) : [];
    const files = operands.length > 0 ? await changedFiles(policy, cwd, ['-uno', '--', ...operands]) : [];
    if (files.length > 0) concerns.push(`It deletes uncommitted changes${naming(' in', files)}.`);
  }
  return [...new Set(concerns.filter((concern) => concern !== undefined))];
}

/**
 * Models stash, test and pop. When there was nothing to stash, that pops an older stash of the user's into the work,
 * and no undo makes it a stash again. `earlier` has the words of the line's commands before this one.
 */
export async function stashConcern(
  words: string[],
  earlier: string[][],
  cwd: string,
  policy: Policy,
): Promise<string | undefined> {
  const stashCall = ([name, ...args]: string[]): ParsedGitCall | undefined => {
    const call = programName(name) === 'git' ? parseGitCall(args, cwd) : undefined;
    return call?.subcommand === 'stash' ? call : undefined;
  };
  const pop = stashCall(words);
  const { operands: [action, which] = [], directory = cwd } = pop ?? {};
  if (action !== 'pop' || !isReadableFolder(directory)) return undefined;
  const push = earlier
    .map(stashCall)
    .find((call) => call && !/^(list|show|pop|apply|drop)$/.test(call.operands[0] ?? ''));
  const untracked = push?.has('-u', '--include-untracked') ? [] : ['-uno'];
  const dropsStaged = async (list: () => Promise<string[]>): Promise<string | undefined> => {
    const loss = pop?.has('--index') ? undefined : stagedLoss(await list());
    return loss && `${loss} With --index it would not.`;
  };
  if (push && (await changedFiles(policy, directory, untracked)).length > 0) {
    return dropsStaged(() => onlyInIndex(policy, directory, []));
  }
  const stash = stashName(which);
  const [madeAt] = (await listGitNames('rev-list', ['-1', '--timestamp', stash, '--'], directory)) ?? [];
  const isOlder = madeAt && Number.parseInt(madeAt, 10) < Math.floor(policy.startedAt ?? 0);
  if (isOlder) return 'It takes a stash that is older than this session, and then discards it.';
  return dropsStaged(() => onlyInStash(policy, directory, stash));
}

interface ParsedGitCall extends GitCall {
  directory: string;
  operands: string[];
  has(...flags: string[]): boolean;
  isForced: boolean;
}

function parseGitCall(args: string[], cwd: string): ParsedGitCall {
  const { options, subcommand, rest } = splitGitCall(args);
  const directory = options.reduce(
    (from, arg, index) => (options[index - 1] === '-C' ? nearestRealPath(from, arg) : from),
    cwd,
  );
  const operands = rest.filter((arg) => !isFlag(arg));
  const flags = rest.filter(isFlag).flatMap(singleFlags);
  // Git accepts any unambiguous start of a long flag.
  const has = (...names: string[]): boolean =>
    flags.some((flag) => flag !== '--' && names.some((name) => name.startsWith(flag)));
  const isForced = has('-f', '--force', '--force-with-lease', '--discard-changes');
  return { options, subcommand, rest, directory, operands, has, isForced };
}

/** Changes to files in the working tree, which the tracker can bring back. */
async function lostFiles(call: ParsedGitCall, policy: Policy): Promise<string | undefined> {
  const { subcommand, rest, directory, operands, has, isForced } = call;
  const paths = rest.includes('--')
    ? rest.slice(rest.indexOf('--') + 1)
    : operands.filter((operand) => /[*?:]/.test(operand) || existsSync(nearestRealPath(directory, operand)));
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
    default:
      return undefined;
  }
}

async function lostStaged(call: ParsedGitCall, policy: Policy): Promise<string | undefined> {
  const paths = resetInIndex(call);
  // With a variable or braces among them, they could be any.
  const known = paths?.some((path) => /[$`{]/.test(path)) ? [] : paths;
  return known && stagedLoss(await onlyInIndex(policy, call.directory, known));
}

/**
 * The paths at which a call drops what is staged, with none for all. `git add` and `git commit -a` are left out: they put
 * the user's own later version in its place, which is what staging is for.
 */
function resetInIndex({ subcommand, rest, directory, operands, has, isForced }: ParsedGitCall): string[] | undefined {
  const [first] = operands;
  const dashes = rest.indexOf('--');
  const startsWithPath = first !== undefined && (/[*?]/.test(first) || existsSync(nearestRealPath(directory, first)));
  const paths = dashes >= 0 ? rest.slice(dashes + 1) : operands.slice(startsWithPath ? 0 : 1);
  switch (subcommand) {
    case 'reset':
      return has('--soft') ? undefined : paths;
    case 'restore':
      return has('-S', '--staged') ? operands : undefined;
    case 'rm':
      return has('-n', '--dry-run') ? undefined : operands;
    case 'checkout': {
      if (has('-b', '-B') || paths.length === 0) return isForced || has('--pathspec-from-file') ? [] : undefined;
      // Without a commit before the paths, it copies from the index.
      return operands.length > paths.length ? paths : undefined;
    }
    case 'switch':
      return isForced ? [] : undefined;
    case 'read-tree':
      return [];
    default:
      return /^(merge|rebase|pull|cherry-pick|revert|am)$/.test(subcommand) && has('--abort', '--autostash')
        ? []
        : undefined;
  }
}

function stagedLoss(files: string[]): string | undefined {
  if (files.length === 0) return undefined;
  return `It discards the staged version${naming(' of', files)}, which exists only in Git's index.`;
}

/** What no undo brings back. A program that git starts could do anything to the repository. */
async function lostHistory(call: ParsedGitCall, policy: Policy): Promise<string | undefined> {
  const { options, subcommand, rest, directory, operands, has, isForced } = call;
  const [first = ''] = operands;
  const starters = programStarters.get(subcommand) ?? [];
  if (has(...starters) || starters.includes(first) || options.some((option) => /^alias\./i.test(option))) {
    return 'It has Git run another program.';
  }
  const withLatest = async (loss: string, refs: string[]): Promise<string> =>
    `${loss}${naming(', at', await commitsAt(refs, directory))}.`;
  const commitsIf = (holds: boolean, refs = ['HEAD']): Promise<string> | undefined =>
    holds ? withLatest('It can discard commits that are on no other branch', refs) : undefined;

  switch (subcommand) {
    case 'stash':
      return /^(drop|clear)$/.test(first)
        ? withLatest('It discards stashed changes', [stashName(operands[1])])
        : undefined;
    case 'reset':
      return commitsIf(has('--hard', '--merge', '--keep') && !/^(HEAD|@|)$/.test(first));
    case 'branch':
      return commitsIf(
        isForced || has('-D') || (has('-M', '-C') && (await mayExist(operands.at(-1), directory))),
        operands,
      );
    case 'checkout':
    case 'switch': {
      const isReset = rest.some((arg) => /^-\w*[BC]|^--force-c/.test(arg)) && (await mayExist(first, directory));
      return commitsIf(isReset, [first]);
    }
    case 'rebase':
      return commitsIf(has('--skip', '--onto'));
    case 'fetch':
    case 'pull': {
      // `+main:main` overwrites a local branch.
      const forced = operands.filter((ref) => /:(?!\/|refs\/remotes)/.test(ref) && (isForced || ref.startsWith('+')));
      const branches = forced.map((ref) => ref.replace(/.*:/, ''));
      return commitsIf(branches.length > 0, branches);
    }
    case 'update-ref':
      return commitsIf(true, [first]);
    case 'filter-branch':
    case 'filter-repo':
      return commitsIf(true);
    case 'tag':
      return isForced || has('-d', '--delete') ? withLatest('It discards a tag', operands) : undefined;
    case 'reflog':
    case 'gc':
    case 'prune':
      return subcommand === 'prune' || has('--prune') || /^(expire|delete|drop)$/.test(first)
        ? 'It discards what Git keeps to recover lost commits.'
        : undefined;
    case 'worktree': {
      if (!isForced || first !== 'remove') return undefined;
      const files = await changedFiles(policy, nearestRealPath(directory, operands[1] ?? ''), ['-uall']);
      return `It discards the uncommitted changes of a worktree${naming(':', files)}.`;
    }
    case 'push':
      return isForced || has('-d', '--delete', '--mirror', '--prune') || operands.some((ref) => /^[+:]/.test(ref))
        ? remoteLoss(call)
        : undefined;
    default:
      return undefined;
  }
}

/** Names both ends as far as they are known here: what was last fetched, and what would take its place. */
async function remoteLoss({ directory, operands: [remote, ...specs], has }: ParsedGitCall): Promise<string> {
  const refs = async (...args: string[]): Promise<string[]> => {
    const lines = isReadableFolder(directory) && (await listGitNames('rev-parse', args, directory));
    return lines ? lines.join('').split('\n').filter(Boolean) : [];
  };
  const [current = 'HEAD'] = await refs('--abbrev-ref', 'HEAD');
  const sets = [
    ...(has('--all', '--branches', '--mirror') ? ['--branches'] : []),
    ...(has('--tags') ? ['--tags'] : []),
  ];
  const named = sets.length > 0 ? [...specs, ...(await refs('--symbolic', ...sets))] : specs;
  const pairs = (named.length > 0 ? named : [current]).map((spec) => spec.replace(/^\+|refs\/heads\//g, '').split(':'));
  const branches = pairs.map(([from = '', to = from]) => (to === 'HEAD' ? current : to));
  const fetched = branches.map((branch) => `refs/remotes/${remote ?? 'origin'}/${branch}`);
  const sources = has('-d', '--delete') ? [] : pairs.flatMap(([from]) => from || []);
  const [lost, pushed] = await Promise.all([commitsAt(fetched, directory), commitsAt(sources, directory)]);
  return `It can discard commits on the remote${naming(', in', branches)}${naming(', at', lost)}${naming(', by pushing', pushed)}.`;
}

function stashName(which = '0'): string {
  return /^\d+$/.test(which) ? `stash@{${which}}` : which;
}

/** The commits that these names now stand for, as in `386aaac (Fix the total)`. */
async function commitsAt(refs: string[], directory: string): Promise<string[]> {
  if (refs.length === 0 || !isReadableFolder(directory)) return [];
  const args = ['--no-walk', '--ignore-missing', '-z', '--format=%h (%s)', '--end-of-options', ...refs, '--'];
  return ((await listGitNames('log', args, directory)) ?? []).map((commit) => oneLine(commit, 80));
}

async function mayExist(branch: string | undefined, directory: string): Promise<boolean> {
  if (!branch || !/^[\w./-]+$/.test(branch) || !isReadableFolder(directory)) return true;
  return (await listGitNames('for-each-ref', [`refs/heads/${branch}`], directory))?.length !== 0;
}

/** Named as in the workspace. The user's own come first, since the agent can make its changes again. */
async function changedFiles(policy: Policy, directory: string, args: string[], state = /^/): Promise<string[]> {
  if (!isReadableFolder(directory)) return [];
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
