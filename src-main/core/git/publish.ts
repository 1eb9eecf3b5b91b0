import type { GitOutcome } from '#shared/events/index.ts';
import { ifInstalled, runProgram } from '../platform/processes/launch.ts';
import { actionTimeoutMs, type Git, GitFailure, outputOf, succeeded } from './repository.ts';
import { pushRemote } from './status.ts';

/** Pushes the branch under its own name, and never by force. */
export async function push(git: Git): Promise<GitOutcome> {
  const branch = await git.branch();
  if (!branch) throw new GitFailure('No branch is checked out, so there is none to push.');
  const remote = await pushRemote(git, branch);
  if (!remote) throw new GitFailure('This repository has no remote. Add one with `git remote add`.');
  const hasUpstream = await git.ask(['config', '--get', `branch.${branch}.merge`]);
  const ref = `refs/heads/${branch}`;
  const args = ['push', ...(hasUpstream ? [] : ['--set-upstream']), '--', remote, `${ref}:${ref}`];
  const output = await git.act(args, `${branch} was not pushed to ${remote}. Your commits are still here.`);
  return { status: 'ok', summary: `Pushed ${branch} to ${remote}`, output };
}

/** Pushes, and opens the pull request with the user's own `gh`. Without `base`, it goes to the default branch. */
export async function openPullRequest(
  git: Git,
  { title, body, base }: { title: string; body: string; base?: string },
): Promise<GitOutcome> {
  const options = { cwd: git.cwd, env: { ...git.env, GH_PROMPT_DISABLED: '1' }, signal: git.signal };
  if (!(await ifInstalled(runProgram('gh', ['--version'], options)))) {
    throw new GitFailure('A pull request needs GitHub’s `gh` command. Install it, and run `gh auth login`.');
  }
  const pushed = await push(git);
  const args = ['pr', 'create', `--title=${title}`, '--body-file=-', ...(base ? [`--base=${base}`] : [])];
  const result = await runProgram('gh', args, { ...options, input: body, timeoutMs: actionTimeoutMs });
  succeeded(result, `${pushed.summary}, but no pull request was opened.`);
  const url = result.stdout.toString().match(/^https?:\/\/\S+/m)?.[0];
  return { status: 'ok', summary: `Opened the pull request ${url ?? title}`, output: outputOf(result), url };
}
