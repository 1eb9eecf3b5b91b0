import { randomBytes } from 'node:crypto';
import { BelayError } from '#shared/errors.ts';
import type { Data, InputAnswer } from '#shared/events/index.ts';
import { type InputRequest, inputProblem } from '#shared/session/input.ts';
import { untilAborted } from '../platform/abort.ts';

export type Question = Omit<InputRequest, 'id'>;
/** Undefined when nobody can be asked. `signal` withdraws the question. */
export type Ask = (question: Question, signal: AbortSignal) => Promise<InputAnswer | undefined>;

export interface InputOptions {
  /** Whether a user is there to answer. */
  canAsk(): boolean;
  log<Kind extends 'input_requested' | 'input_answered'>(kind: Kind, data: Data<Kind>): Promise<void>;
  openPage(url: string): Promise<boolean>;
}

/** A server could otherwise bury the user in questions. */
const maxOpenQuestions = 10;

/** The questions that servers put to the user of one session, each while a call waits. */
export class Inputs {
  readonly #options: InputOptions;
  readonly #open = new Map<string, { question: Question; settle(answer: InputAnswer): void }>();

  constructor(options: InputOptions) {
    this.#options = options;
  }

  readonly ask: Ask = async (question, signal) => {
    const { canAsk, log } = this.#options;
    if (!canAsk() || this.#open.size >= maxOpenQuestions) return undefined;
    const id = randomBytes(8).toString('hex');
    const answered = new Promise<InputAnswer>((settle) => this.#open.set(id, { question, settle }));
    try {
      await log('input_requested', { id, ...question });
      const answer = await untilAborted(answered, signal);
      const { server } = question;
      await log('input_answered', { id, server, action: answer?.action ?? 'withdrawn', arguments: answer?.values });
      return answer ?? { action: 'cancel' };
    } finally {
      this.#open.delete(id);
    }
  };

  /** Values that do not fit are refused, and the question stays open. Returns whether its page, if any, was opened. */
  async answer(id: string, { action, values = {} }: InputAnswer): Promise<boolean> {
    const open = this.#open.get(id);
    if (!open) throw new BelayError('BadRequest', 'That question is no longer waiting.');
    const { fields, url } = open.question;
    const given = new Map(Object.entries(values));
    const problems =
      action === 'accept' ? fields.flatMap((field) => inputProblem(field, given.get(field.name)) ?? []) : [];
    if (problems.length > 0) throw new BelayError('BadRequest', problems.join(' '));
    this.#open.delete(id);
    const filled = fields.flatMap(({ name, default: preset }) => {
      const value = given.get(name) ?? preset;
      return value === undefined ? [] : [[name, value] as const];
    });
    open.settle(action === 'accept' && !url ? { action, values: Object.fromEntries(filled) } : { action });
    return action === 'accept' && url !== undefined && this.#options.openPage(url);
  }
}
