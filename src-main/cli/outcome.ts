import { describeReceipt } from '#core/api/export.ts';
import { review } from '#core/api/recover.ts';
import { describeReview } from '#core/changes/review.ts';
import type { Belay } from '#core/runtime/belay.ts';
import type { CallReview } from '#shared/api/sessions.ts';
import type { Pause } from '#shared/events/index.ts';
import { describeApproval, describeRules } from './approval.ts';
import type { Result } from './output.ts';

/** Where a session stands after its run, and the command that takes it further. */
export async function outcomeOf(belay: Belay, id: string): Promise<Result> {
  const { approval, ending } = belay.state(id);
  const again = `belay --session ${id}`;
  const reviews = await review(belay, id);
  if (reviews.length > 0) {
    const cause = ending?.kind === 'error' ? [ending.data.message] : [];
    const footer = [
      'Nothing is run again by itself. Acknowledging tells the model that the outcome is unknown, with this evidence:',
      `  ${again} --ack-interrupted [--note "what you know"]`,
    ];
    return {
      status: 'blocked',
      summary: [...cause, ...reviews.map(describeInterrupted)].join('\n\n'),
      error: 'NeedsReview',
      footer,
    };
  }
  if (approval) {
    const always =
      approval.rules.length > 0 ? [`Always:  ${again} --approve --always   (saves ${describeRules(approval)})`] : [];
    return {
      status: 'needs_input',
      summary: describeApproval(approval),
      footer: [`Allow:   ${again} --approve`, ...always, `Refuse:  ${again} --deny ["reason"]`],
    };
  }
  if (ending?.kind === 'error') {
    return {
      status: 'blocked',
      summary: ending.data.message,
      error: ending.data.error,
      footer: [
        `The session is saved. To try again: ${again}${ending.data.error === 'WorkspaceMissing' ? ' --move PATH' : ''}`,
      ],
    };
  }
  if (ending?.kind !== 'final') return { status: 'cancelled', summary: 'Stopped.', footer: [`To go on: ${again}`] };
  const { status, summary, receipt, pause } = ending.data;
  return {
    status,
    summary,
    footer: [...describeReceipt(receipt), ...(status === 'completed' ? [] : describePause(pause, again))],
  };
}

function describeInterrupted(reviewed: CallReview): string {
  const { call, file, command } = reviewed;
  const diffTitle =
    file?.verdict === 'changed_since' ? 'How the file differs from before the call' : 'The intended change';
  return [
    'A call was interrupted, and its outcome is unknown.',
    `Attempted: ${call.data.tool} ${call.data.target}`,
    ...(file?.diff || command ? [] : [JSON.stringify(reviewed.arguments, null, 2)]),
    describeReview(reviewed),
    ...(file?.diff ? [`${diffTitle}:\n${file.diff.trimEnd()}`] : []),
  ].join('\n');
}

function describePause(pause: Pause | undefined, again: string): string[] {
  const likely = Object.entries(pause?.probabilities ?? {})
    .filter(([, probability]) => probability >= 0.01)
    .sort(([, a], [, b]) => b - a);
  return [
    ...likely.map(([label, probability]) => `${(probability * 100).toFixed(0).padStart(4)}%  ${label}`),
    ...(pause?.options ? [`To pick: ${again} --choose ${[...pause.options, 'any'].join('|')}`] : []),
    `To reply: ${again} "your reply"`,
  ];
}
