import type { Data, LiveEvent } from '../events/index.ts';
import { formatBytes, oneLine } from '../format.ts';
import { describeFilesChanged } from '../session/describe-changes.ts';
import { worktreeNotes } from './worktree.ts';

/** One line about an event, for a person who follows the run as text. Most events have none. */
export function describeProgress({ kind, data }: LiveEvent): string | undefined {
  switch (kind) {
    case 'session':
      return `Session ${data.session_id} in ${data.workspace}`;
    case 'worktree_created':
      return [`On the new branch ${data.branch}.`, ...worktreeNotes(data)].join('\n');
    case 'reply':
      return data.text.trim() || undefined;
    case 'tool_started':
      return `· ${data.tool} ${oneLine(data.target, 100)}${data.untracked ? `\n  This cannot be undone. ${data.untracked}` : ''}`;
    case 'tracker_progress':
      return data.done ? undefined : `Keeping a copy of the files for undo: ${data.files} so far`;
    case 'files_changed':
      return (
        describeFilesChanged(data, 5)
          .map((line) => `  ${line}`)
          .join('\n') || undefined
      );
    case 'tool_finished':
      if (data.status === 'running') return '  still running';
      if (data.status === 'ok') return data.change && `  +${data.change.added} -${data.change.removed}`;
      if (data.cancelled) return '  stopped';
      if (data.exit_code === 0) return '  failed: an earlier part of its pipeline';
      return `  failed: ${data.exit_code ? `exit code ${data.exit_code}` : oneLine(data.text, 120)}`;
    case 'call_skipped':
      return `· ${data.tool} ${oneLine(data.target, 100)}\n  ${oneLine(data.text, 160)}`;
    case 'tool_uncertain':
      return `Acknowledged: the outcome of ${data.tool} ${oneLine(data.target ?? '', 80)} is unknown.\n${data.evidence ?? ''}\n`;
    case 'job_ended':
      return data.exit_code ? `Job ${data.job} ended with exit code ${data.exit_code}.` : undefined;
    case 'retry':
      return `${data.message} Trying again${data.delay_ms ? ` in ${(data.delay_ms / 1000).toFixed(1)} s` : ''}.`;
    case 'repair':
      return 'The model sent a reply that could not be used. Asking again.';
    case 'router_fallback':
      return data.action === 'generator' ? `${data.cause} The generator chooses instead.` : undefined;
    case 'setup':
      return data.problems?.join('\n') || undefined;
    case 'notice':
      return data.problem ?? (data.topic === 'command' ? `Used the prompt in ${data.path}.` : undefined);
    case 'compaction':
      return `Compacted the context: ${describeSaving(data)}.`;
    case 'budget':
      return data.reason === 'configured' ? undefined : `The context budget is now ${formatBytes(data.model)}.`;
    case 'log_repaired':
      return `The log ended in an incomplete record, which is kept as ${data.kept_as}.`;
    case 'cleanup_warning':
      return `Warning: ${data.error}`;
    default:
      return undefined;
  }
}

/** A short context comes out of a compaction no smaller, since the new head has a size of its own. */
export function describeSaving({ bytes_before: before = 0, bytes_after: after = 0 }: Data<'compaction'>): string {
  const [from, to] = [formatBytes(before), formatBytes(after)];
  return after < before && from !== to ? `${from} to ${to}` : `nothing to spare, ${to}`;
}
