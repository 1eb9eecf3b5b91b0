import type { Outcome } from '#shared/api/sessions.ts';
import type { Pause, Worktree } from '#shared/events/index.ts';
import type { Approval } from '#shared/session/wait.ts';
import { describeApproval, describeRules, visible } from '#shared/wording/approval.ts';
import { describeReceipt } from '#shared/wording/receipt.ts';
import { describeEvidence } from '#shared/wording/review.ts';
import type { Result } from './output.ts';

const remedies: Record<string, string> = { WorkspaceMissing: ' --move PATH', WorktreeMissing: ' --worktree' };

/** Where a session stands after its run, and the command that takes it further. */
export function resultOf(id: string, outcome: Outcome): Result {
  const again = `belay --session ${id}`;
  switch (outcome.kind) {
    case 'answer':
      return { status: 'completed', summary: outcome.final.summary, footer: describeReceipt(outcome.final.receipt) };
    case 'wait': {
      const { wait, receipt } = outcome;
      if (wait.kind === 'approval') {
        return {
          status: 'needs_input',
          summary: describeApproval(wait.approval),
          footer: describeAnswers(wait.approval, again),
        };
      }
      const footer = [...describeReceipt(receipt), ...describePause(wait.pause, again)];
      return { status: 'needs_input', summary: wait.text, footer };
    }
    case 'review':
      return {
        status: 'blocked',
        summary: describeEvidence(outcome),
        error: 'NeedsReview',
        footer: [
          'Nothing is run again by itself. Acknowledging tells the model that the outcome is unknown, with this evidence:',
          `  ${again} --ack-interrupted [--note "what you know"]`,
          ...(outcome.reviews.some(({ changes }) => changes?.files.some(({ undone }) => !undone))
            ? [`To undo the files of this turn: ${again} --undo`]
            : []),
        ],
      };
    case 'failure': {
      const { code, message, logged } = outcome;
      const retry = `The session is saved. To try again: ${again}${remedies[code] ?? ''}`;
      return { status: 'blocked', summary: message, error: code, footer: logged ? [retry] : [] };
    }
    case 'stopped':
      return { status: 'cancelled', summary: 'Stopped.', footer: [`To go on: ${again}`] };
  }
}

export function describeWorktree(id: string, { branch }: Worktree): string {
  return `The work is on ${branch}. Next: belay --session ${id} --merge, --bring-back or --discard`;
}

/** The ways to answer from another command line. `again` is its start, which names the session. */
function describeAnswers({ rules, preview }: Approval, again: string): string[] {
  const folders = preview.kind === 'command' ? preview.outside?.folders : undefined;
  const saving = [
    `Always:  ${again} --approve --always   (saves ${describeRules(rules)})`,
    '         --for-session in place of --always keeps it to this session, and --rule RULE saves another.',
  ];
  return [
    `Allow:   ${again} --approve`,
    ...(rules.length > 0 ? saving : []),
    ...(folders ? [`Or give the sandbox a folder: ${again} --approve --folder ${visible(folders[0] ?? 'PATH')}`] : []),
    `Refuse:  ${again} --deny ["reason"]`,
  ];
}

function describePause(pause: Pause, again: string): string[] {
  if (pause.reason === 'plan') {
    return [`Approve:    ${again} --approve [--edited FILE]`, `Send back:  ${again} "your comments"`];
  }
  const likely = Object.entries(pause.probabilities ?? {})
    .filter(([, probability]) => probability >= 0.01)
    .sort(([, a], [, b]) => b - a);
  return [
    ...likely.map(([label, probability]) => `${(probability * 100).toFixed(0).padStart(4)}%  ${label}`),
    ...(pause.options ? [`To pick: ${again} --choose ${[...pause.options, 'any'].join('|')}`] : []),
    `To reply: ${again} "your reply"`,
  ];
}
