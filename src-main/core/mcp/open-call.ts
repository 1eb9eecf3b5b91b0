import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import type { InputAnswer } from '#shared/events/index.ts';
import { clip, oneLine } from '#shared/format.ts';
import { isWebAddress } from '#shared/web-address.ts';
import { fieldsOf } from './input-fields.ts';
import type { Question } from './inputs.ts';

/** On whose behalf a server is called. */
export interface Caller {
  /** The root of its session. */
  workspace: string;
  /** Stop. */
  signal: AbortSignal;
  ask(question: Omit<Question, 'server'>, signal: AbortSignal): Promise<InputAnswer | undefined>;
}

/** One call that waits for its answer. It is given up after a silence, but never while the user is being asked. */
export class OpenCall {
  readonly caller: Caller;
  readonly signal: AbortSignal;
  /** What the model should know beside the answer. */
  readonly remarks = new Set<string>();
  timedOut = false;

  readonly #over = new AbortController();
  readonly #timer: NodeJS.Timeout;
  readonly #questions = new Set<Promise<unknown>>();

  constructor(caller: Caller, timeoutMs: number) {
    this.caller = caller;
    this.signal = AbortSignal.any([caller.signal, this.#over.signal]);
    this.#timer = setTimeout(() => {
      if (this.isAsking) return;
      this.timedOut = true;
      this.#over.abort();
    }, timeoutMs);
  }

  get isAsking(): boolean {
    return this.#questions.size > 0;
  }

  heard(): void {
    this.#timer.refresh();
  }

  /** Puts the server's question to the user. `withdrawn` is the server's own cancellation. */
  async elicit(params: ElicitRequestParams, withdrawn = this.signal): Promise<ElicitResult> {
    const message = clip(params.message, 4000);
    if (params.mode === 'url' && !isWebAddress(params.url)) {
      this.remarks.add('The server wanted to open something that is no web page, which Belay declined.');
      return { action: 'decline' };
    }
    const what =
      params.mode === 'url'
        ? { fields: [], url: new URL(params.url).href }
        : { fields: fieldsOf(params.requestedSchema) };
    const asking = this.caller.ask({ message, ...what }, AbortSignal.any([this.signal, withdrawn]));
    this.#questions.add(asking);
    const answer = await asking.finally(() => {
      this.#questions.delete(asking);
      if (!this.signal.aborted) this.#timer.refresh();
    });
    const asked = `The server asked the user "${oneLine(message, 300)}"`;
    if (!answer) this.remarks.add(`${asked}. Nobody can be asked now, so that was declined.`);
    else if (answer.action === 'decline') this.remarks.add(`${asked}, and they declined.`);
    return { action: answer?.action ?? 'decline', content: answer?.values };
  }

  /** Settles once the questions that are still open have been withdrawn. */
  async end(): Promise<void> {
    clearTimeout(this.#timer);
    this.#over.abort();
    await Promise.allSettled(this.#questions);
  }
}
