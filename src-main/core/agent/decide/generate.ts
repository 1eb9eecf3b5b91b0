import { BelayError } from '#shared/errors.ts';
import type { Pause, ReplyExtras, Stage } from '#shared/events/index.ts';
import type { Generation } from '../../models/model.ts';
import { askGenerator } from '../asking/ask-generator.ts';
import { propose, skipCall } from '../calls/pending.ts';
import { repairText } from '../prompts.ts';
import type { Ending, Run } from '../run.ts';
import type { ReadCall } from './read-calls.ts';

const maxRepairs = 2;

/** What a strategy makes of a reply. */
export type Reading =
  | { kind: 'answer'; pause?: Pause }
  /** `skipped` gives the reason, by its place, for each call that is logged and not run. */
  | { kind: 'calls'; calls: ReadCall[]; skipped?: (string | undefined)[] }
  | { kind: 'unusable'; problem: string };

/**
 * Has the generator take the next step. Its calls are logged as pending; its text, when that is all, is the ending. A
 * repair is only logged, and the loop asks again if the limits allow.
 */
export async function generate(
  run: Run,
  stage: Stage,
  read: (reply: Generation) => Reading | Promise<Reading>,
): Promise<Ending | undefined> {
  const { session, context } = run;
  const reply = await askGenerator(run, stage);
  const { text, extras, problem } = reply;
  const reading: Reading = problem ? { kind: 'unusable', problem } : await read(reply);
  if (reading.kind === 'answer') return { text, extras, ...(reading.pause && { pause: reading.pause }) };
  if (reading.kind === 'calls') {
    for (const [index, call] of propose(session, reading.calls, text, withPieces(extras, reading.calls)).entries()) {
      const reason = reading.skipped?.[index];
      if (reason) skipCall(session, call, 'not_run', reason);
    }
    return undefined;
  }
  if (context.repairs.length >= maxRepairs) {
    throw new BelayError(
      'MalformedReply',
      `The model gave ${maxRepairs + 1} replies in a row that could not be used, and nothing in them ran. It was last told: "${reading.problem}" Try again, or choose another model.`,
    );
  }
  session.append('repair', {
    problem: repairText(reading.problem, context.selectedTool, context.repairs.length + 1),
  });
  return undefined;
}

/** Gives each piece of a call that was split a block, so that the reply can still go back with its reasoning. */
function withPieces(extras: ReplyExtras | undefined, calls: ReadCall[]): ReplyExtras | undefined {
  const starts = calls.flatMap(({ after }, index) => (after ? [] : index));
  const blocks = extras?.blocks?.flatMap((block) => {
    if (block.call === undefined) return block;
    const [start = 0, end = calls.length] = starts.slice(block.call);
    return calls.slice(start, end).map((_, at) => ({ ...(at === 0 ? block : { type: 'call' }), call: start + at }));
  });
  return blocks ? { ...extras, blocks } : extras;
}
