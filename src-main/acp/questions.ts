import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { CallReview, Decision, Outcome } from '#shared/api/sessions.ts';
import type { Pause } from '#shared/events/index.ts';
import { type Approval, pauseTitles } from '#shared/session/wait.ts';
import { approvalTitle, describeApproval, describeRules, visible } from '#shared/wording/approval.ts';
import { describeEvidence } from '#shared/wording/review.ts';
import type { Choice } from './editor.ts';
import { plainContent } from './markdown.ts';
import type { Place } from './place.ts';
import { describeCall, hunksOf } from './tool-calls.ts';

// What a session needs from the user, asked in the protocol's two ways: a permission request, or a form.

/** After `answered` the session is at work again. `unanswered` leaves the next move to the user's next prompt. */
type Answer = 'answered' | 'unanswered' | 'cancelled';

export async function askAboutOutcome(place: Place, outcome: Outcome, signal: AbortSignal): Promise<Answer> {
  const { api, id } = place;
  if (outcome.kind === 'review') {
    if (!(await askAboutReviews(place, outcome, signal))) return 'unanswered';
    await api.call('session.resume', { id });
    return 'answered';
  }
  if (outcome.kind !== 'wait') return 'unanswered';
  const { wait } = outcome;
  if (wait.kind === 'approval') {
    const decision = await askApproval(place, wait.approval, signal);
    if (decision) await api.call('session.decide', { id, ...decision });
    return decision ? 'answered' : 'cancelled';
  }
  const { reason, answers, options } = wait.pause;
  if (reason === 'plan') return askAboutPlan(place, signal);
  if (answers) return askQuestion(place, wait.text, answers, signal);
  return options ? askForTool(place, wait.pause, signal) : 'unanswered';
}

export function askApproval(
  { editor, folder }: Place,
  approval: Approval,
  signal: AbortSignal,
): Promise<Decision | undefined> {
  const { call_id: callId, tool, target, reason, preview, rules } = approval;
  const call = describeCall({ id: callId, tool, target, state: 'approval', seq: 0, text: '' }, folder);
  const hunks = preview.kind === 'write' ? hunksOf(resolve(folder, preview.path), preview.diff) : [];
  const content =
    hunks.length > 0 ? [...plainContent(visible(reason)), ...hunks] : plainContent(describeApproval(approval));
  const allow = { callId, approved: true };
  const always = (scope: 'session' | 'project'): Choice<Decision> => ({
    id: `allow_${scope}`,
    name: `Allow ${describeRules(rules)} for this ${scope}`,
    kind: 'allow_always',
    value: { ...allow, always: scope },
  });
  const outside = preview.kind === 'command' ? preview.outside : undefined;
  const choices: Choice<Decision>[] = [
    { id: 'allow', name: outside ? 'Allow once, outside the sandbox' : 'Allow once', kind: 'allow_once', value: allow },
    ...(rules.length > 0 ? [always('session'), always('project')] : []),
    ...(outside?.folders ?? []).map((wanted, index) => ({
      id: `folder_${index}`,
      name: `Give the sandbox ${visible(wanted)} instead`,
      kind: 'allow_always' as const,
      value: { ...allow, folder: wanted },
    })),
    { id: 'deny', name: 'Deny', kind: 'reject_once', value: { callId, approved: false } },
  ];
  // A connection is no call of its own, so the editor has no row for it yet.
  if (preview.kind !== 'host') return editor.choose({ ...call, content }, choices, signal);
  const title = `${approvalTitle(preview)} ${visible(preview.host)}:${preview.port}`;
  const row = { title, kind: 'fetch', content } as const;
  return askInRow(editor, row, choices, signal);
}

/** Returns whether the user acknowledged the interrupted calls. */
export async function askAboutReviews(
  { api, editor, id }: Place,
  { reviews, cause }: { reviews: CallReview[]; cause?: string },
  signal: AbortSignal,
): Promise<boolean> {
  const survivors = reviews.filter(({ command }) => command?.survivors.length);
  const stop: Choice<string> = {
    id: 'stop',
    name: 'Stop what still runs, and go on',
    kind: 'allow_once',
    value: 'stop',
  };
  const choices: Choice<string>[] = [
    { id: 'acknowledge', name: 'Acknowledge and go on. It is not run again.', kind: 'allow_once', value: 'go' },
    ...(survivors.length > 0 ? [stop] : []),
    { id: 'deny', name: 'Not now', kind: 'reject_once', value: '' },
  ];
  const evidence = describeEvidence({ reviews, cause });
  const row = { title: 'A call was interrupted', content: plainContent(visible(evidence)) };
  const answer = await askInRow(editor, row, choices, signal);
  if (!answer) return false;
  for (const { call } of answer === 'stop' ? survivors : []) {
    await api.call('session.stopSurvivors', { id, callId: call.data.call_id });
  }
  await api.call('session.acknowledge', { id, note: '' });
  return true;
}

/** The plan itself has been shown as a message. Comments on it are the user's next prompt. */
async function askAboutPlan({ api, editor, id }: Place, signal: AbortSignal): Promise<Answer> {
  const choices: Choice<boolean>[] = [
    { id: 'approve', name: 'Approve the plan and start', kind: 'allow_once', value: true },
    { id: 'deny', name: 'Keep planning', kind: 'reject_once', value: false },
  ];
  if (!(await askInRow(editor, { title: pauseTitles.plan, kind: 'switch_mode' }, choices, signal))) return 'unanswered';
  await api.call('session.approvePlan', { id });
  return 'answered';
}

async function askForTool({ api, editor, id }: Place, pause: Pause, signal: AbortSignal): Promise<Answer> {
  const { reason, options = [], probabilities } = pause;
  const odds = (tool: string): number => probabilities?.[tool] ?? 0;
  const tools = options.toSorted((a, b) => odds(b) - odds(a)).slice(0, 5);
  const choices: Choice<string>[] = [
    { id: 'any', name: 'Let the model choose', kind: 'allow_once', value: 'any' },
    ...tools.map((tool) => ({
      id: `pick_${tool}`,
      name: `Pick ${tool}${probabilities ? ` (${Math.round(odds(tool) * 100)}%)` : ''}`,
      kind: 'allow_once' as const,
      value: tool,
    })),
    { id: 'deny', name: 'Stop here', kind: 'reject_once', value: '' },
  ];
  const choice = await askInRow(editor, { title: pauseTitles[reason], kind: 'think' }, choices, signal);
  if (choice) await api.call('session.resume', { id, choice });
  return choice ? 'answered' : 'unanswered';
}

/** Never a permission request, since an editor that is set to allow everything would answer for the user. */
async function askQuestion(place: Place, text: string, answers: string[], signal: AbortSignal): Promise<Answer> {
  const properties = {
    answer: { type: 'string', title: 'Answer', enum: answers },
    other: { type: 'string', title: 'Or in your own words' },
  };
  const reply = await place.editor.fillIn(text, { properties }, signal);
  const { answer, other } = (reply?.action === 'accept' && (reply.content as Record<string, unknown> | null)) || {};
  const words = [answer, other].filter((part) => typeof part === 'string' && part.trim()).join('\n');
  if (words) await place.api.call('session.send', { id: place.id, text: words });
  return words ? 'answered' : 'unanswered';
}

/** A permission request must be about a tool call, so a question of Belay's own is given a row. */
async function askInRow<Value>(
  editor: Place['editor'],
  row: Pick<ToolCallUpdate, 'content'> & { title: string; kind?: NonNullable<ToolCallUpdate['kind']> },
  choices: Choice<Value>[],
  signal: AbortSignal,
): Promise<Value | undefined> {
  const toolCall = { ...row, toolCallId: randomUUID(), content: row.content ?? [] };
  editor.tell({ sessionUpdate: 'tool_call', ...toolCall, status: 'pending' });
  const value = await editor.choose(toolCall, choices, signal);
  const isAllowed = choices.find((choice) => choice.value === value)?.kind.startsWith('allow');
  editor.tell({
    sessionUpdate: 'tool_call_update',
    toolCallId: toolCall.toolCallId,
    status: isAllowed ? 'completed' : 'failed',
  });
  return value;
}
