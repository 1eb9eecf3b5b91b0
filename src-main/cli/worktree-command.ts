import type { Connection } from '#core/api/index.ts';
import { isEmptyWork, type WorktreeEnding, type WorktreeWork } from '#shared/api/git.ts';
import { count } from '#shared/format.ts';
import type { Options } from './options.ts';
import type { Result } from './output.ts';
import { indented } from './paint.ts';

/** Merges, brings back or discards a worktree. What would lose work or leave conflicts is first shown, with a code to confirm it. */
export async function endWorktree(api: Connection, id: string, options: Options): Promise<Result> {
  const flag = options.merge ? 'merge' : options.discard ? 'discard' : 'bring-back';
  const ending: WorktreeEnding = flag === 'bring-back' ? 'bring_back' : flag;
  const again = `belay --session ${id}`;
  const work = await api.call('worktree.work', { id });
  const warnings = warningsAbout(work, ending);
  if (warnings.length > 0 && options.confirm !== work.fingerprint) {
    const changed = options.confirm ? ['The work has changed since it was shown.'] : [];
    const message = options.task && ` '${options.task.replaceAll("'", "'\\''")}'`;
    return {
      status: 'needs_input',
      summary: [...changed, ...warnings].join('\n'),
      footer: [`Nothing was done. To go ahead: ${again} --${flag} --confirm ${work.fingerprint}${message}`],
    };
  }

  const request = { id, ending, fingerprint: work.fingerprint, message: options.task || undefined };
  const { status, summary, conflicts = [], output } = await api.call('worktree.end', request);
  const report = [summary, ...indented(conflicts), output ?? []].flat().join('\n');
  if (status === 'failed') return { status: 'blocked', summary: report, error: 'Git' };
  if (status === 'ok') return { status: 'completed', summary: report };
  const remedies = [
    `To have the agent resolve them: ${again} "Merge ${work.into} into this branch and resolve the conflicts"`,
    `To resolve them yourself:       ${again} --bring-back`,
  ];
  return { status: 'needs_input', summary: report, footer: ending === 'merge' ? remedies : [] };
}

function warningsAbout(work: WorktreeWork, ending: WorktreeEnding): string[] {
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...indented(lines)] : []);
  const lost = section('These are not in git, and would be deleted with the worktree:', work.lost);
  if (ending === 'merge') return work.mergeConflicts.length > 0 ? [] : lost;
  if (ending === 'bring_back')
    return [...section('These would get conflict markers:', work.bringBackConflicts), ...lost];
  if (isEmptyWork(work)) return [];
  const files = work.files.map(({ status, path, added, removed }) => `${status} ${path} +${added} -${removed}`);
  return [
    `${work.branch} holds work that is not merged.`,
    ...section(`${count(work.commits.length, 'commit')}:`, work.commits),
    ...section(`${count(files.length, 'file')}:`, files),
    ...lost,
  ];
}
