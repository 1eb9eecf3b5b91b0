import { resolve } from 'node:path';
import { type Connection, newSessionId } from '#core/api/index.ts';
import type { Outcome } from '#shared/api/sessions.ts';
import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import type { Worktree } from '#shared/events/index.ts';
import { count, formatBytes, oneLine } from '#shared/format.ts';
import { currentRequests } from '#shared/session/intent.ts';
import type { SessionState } from '#shared/session/state.ts';
import { isQuestion } from '#shared/session/wait.ts';
import { askOnTerminal } from '../ask.ts';
import { type Keyboard, messagePrompt } from '../keyboard/keyboard.ts';
import { canRedraw } from '../keyboard/keys.ts';
import { shortId } from '../list.ts';
import { type Message, withPastesAttached } from '../message.ts';
import type { Options } from '../options.ts';
import { describeWorktree } from '../outcome.ts';
import type { Output } from '../output.ts';
import { paint } from '../paint.ts';
import { sessionOptions, startSession, warnAboutServers } from '../session-setup.ts';
import { askReview } from './review.ts';
import { Transcript } from './transcript.ts';

/** A message stays in every later prompt, which a pasted log should not. */
const maxPinnedPasteLength = 64_000;
const workingPrompt = canRedraw ? paint('dim', 'Working… Ctrl-C stops it. ') : undefined;

/** Takes the user's lines in turn, and follows each run. The session is locked only while a line is being acted on. */
export class Conversation {
  readonly api: Connection;
  readonly keyboard: Keyboard;
  readonly output: Output;
  /** Until there is a session, a command such as `/mode` changes only these. */
  readonly options: Options;
  id: string | undefined;
  /** The id that the first message will give its session. */
  nextId = newSessionId();
  workspace: string;
  isWorking = false;
  readonly #transcript: Transcript;
  readonly #onLine: (text: string) => Promise<void>;
  #worktree: Worktree | undefined;
  /** A command that waits for the run's end, and the lines entered after it. */
  readonly #deferred: string[] = [];
  #isBusy = false;
  /** Ctrl-C may come before the run that it is meant for has begun. */
  #isStopWanted = false;
  #hasCheckedServers = false;

  constructor(api: Connection, options: Options, keyboard: Keyboard, onLine: (text: string) => Promise<void>) {
    this.api = api;
    this.options = options;
    this.keyboard = keyboard;
    this.output = keyboard.output;
    this.workspace = resolve(options.workspace ?? '.');
    this.#onLine = onLine;
    this.#transcript = new Transcript(api, this.output);
    this.output.show = (event) => this.#transcript.add(event);
    keyboard.onInterrupt = () => this.#interrupt();
  }

  /** Does `first`, then whatever the user types, until they leave. */
  async run(first: () => Promise<void>): Promise<void> {
    for (let action = first; ; ) {
      this.#isBusy = true;
      await action().catch((error) => this.#showError(error));
      if (this.id) await this.api.call('session.leave', { id: this.id });
      await this.#transcript.printed();
      this.#isBusy = this.#isStopWanted = false;
      const text = this.#deferred.shift() ?? (await this.keyboard.message(messagePrompt));
      if (text === undefined || this.keyboard.hasEnded) return;
      action = () => this.#onLine(text);
    }
  }

  /** Takes the session's lock, and gives its state. */
  async claim(): Promise<SessionState> {
    if (!this.id) throw new BelayError('BadRequest', 'There is no session yet. Your first message starts one.');
    const claim = { id: this.id, options: sessionOptions(this.options) };
    const { state } = await this.api.call('session.claim', claim).catch((error) => {
      if (!hasCode(error, 'NotFound')) throw error;
      this.#forget();
      throw new BelayError('NotFound', `${messageOf(error)} Your next message starts a new one.`);
    });
    this.workspace = state.workspace;
    this.#worktree = state.worktree;
    return state;
  }

  /** `typed` goes back on the line if the message is refused. */
  async send(text: string, typed = text): Promise<void> {
    const { output, keyboard } = this;
    const { pastes } = keyboard;
    const huge = pastes.filter(({ length }) => length > maxPinnedPasteLength);
    const id = await this.#deliver(withPastesAttached(text, huge))
      .catch((error) => {
        if (!hasCode(error, 'ContextOverflow')) throw error;
        return this.#deliver(withPastesAttached(text, pastes));
      })
      .catch((error) => {
        keyboard.restore([typed]);
        throw error;
      });
    if (this.isWorking) output.note('Queued for the next step.', 'dim');
    else await this.#follow(id);
  }

  defer(line: string): void {
    this.#deferred.push(line);
    this.output.note('That waits until the agent has finished.', 'dim');
  }

  /** Goes on with no new message, or asks again what the session waits for. `choice` answers a router pause. */
  async retry(choice?: string): Promise<void> {
    const { id, wait } = await this.claim();
    const isReviewed = (await this.api.call('session.review', { id })).length === 0;
    if (isReviewed && !(wait && isQuestion(wait))) await this.api.call('session.resume', { id, choice });
    await this.#follow(id);
  }

  /** Shows where the session stands, and asks what it waits for. With `resume`, work that can go on alone does. */
  async recap({ resume = false } = {}): Promise<void> {
    const { id, title, requests, ending } = await this.claim();
    this.output.note(`Session ${shortId(id)}: ${title}`, 'dim');
    this.output.note(`> ${oneLine(requests.at(-1)?.text ?? '', 300)}`);
    if (ending?.kind === 'final') this.#transcript.showEnding(ending.data);
    await this.#follow(id, resume);
  }

  /** Ends the session's jobs, and says how to come back to it. */
  async leave(): Promise<void> {
    const { api, id, output } = this;
    if (!id) return;
    const jobs = (await api.call('jobs.list', { id })).filter(({ running }) => running);
    await Promise.all(jobs.map((job) => api.call('jobs.stop', { id, jobId: job.id })));
    if (jobs.length > 0) output.note(`Stopped ${count(jobs.length, 'job')}.`, 'dim');
    if (this.#worktree) output.note(describeWorktree(shortId(id), this.#worktree), 'dim');
    await api.call('session.leave', { id });
    this.#forget();
  }

  /** Returns the session's id. */
  async #deliver(message: Message): Promise<string> {
    const isFirst = !this.id;
    this.id ??= (await startSession(this.api, this.options, message, this.output, this.nextId)).id;
    const { id } = await this.claim();
    if (!isFirst) await this.api.call('session.send', { id, ...message, steering: this.isWorking });
    for (const { data } of message.attachments)
      this.output.note(`Attached the paste of ${formatBytes(data.length)}.`, 'dim');
    return id;
  }

  #forget(): void {
    this.id = this.#worktree = undefined;
    this.nextId = newSessionId();
  }

  async #follow(id: string, resume = false): Promise<void> {
    for (let goOn = resume; ; goOn = false) {
      const outcome = await this.#untilNeeded(id, goOn);
      await this.#transcript.printed();
      if (this.keyboard.hasEnded || !(await this.#respond(id, outcome))) break;
    }
    if (this.#hasCheckedServers || this.options['no-mcp'] || this.keyboard.hasEnded) return;
    this.#hasCheckedServers = true;
    await warnAboutServers(this.api, this.workspace, this.output);
  }

  /** Waits for the run, and meanwhile acts on what the user enters. */
  async #untilNeeded(id: string, resume: boolean): Promise<Outcome> {
    const { api, keyboard } = this;
    this.isWorking = true;
    try {
      if (this.#isStopWanted) await api.call('session.stop', { id });
      // A line may start a new run just as the last one ends, so the wait begins again after each.
      for (let goOn = resume && !this.#isStopWanted; ; goOn = false) {
        const ended = new AbortController();
        const outcome = api.call('session.untilNeeded', { id, resume: goOn });
        void Promise.allSettled([outcome]).then(() => ended.abort());
        const text = await keyboard.message(workingPrompt, ended.signal);
        if (keyboard.hasEnded) await api.call('session.stop', { id, keepApproval: true });
        if (text === undefined) return await outcome;
        if (this.#deferred.length > 0) this.defer(text);
        else await this.#onLine(text).catch((error) => this.#showError(error));
      }
    } finally {
      this.isWorking = this.#isStopWanted = false;
    }
  }

  /** Returns whether the session is at work again. */
  async #respond(id: string, outcome: Outcome): Promise<boolean> {
    const { api, keyboard, output } = this;
    if (outcome.kind === 'answer') return false;
    if (outcome.kind === 'review') {
      if (await askReview(api, id, outcome, keyboard)) {
        if (currentRequests(await this.claim()).length > 0) await api.call('session.resume', { id });
        return true;
      }
      output.note('The session takes no message until then. /retry asks again, and /undo reverses the turn.', 'dim');
    } else if (outcome.kind === 'failure') {
      output.note(outcome.message, 'red');
      output.note('/retry tries again.', 'dim');
    } else if (outcome.kind === 'stopped') {
      output.note('Stopped. /retry goes on.', 'dim');
    } else if (!isQuestion(outcome.wait)) {
      const tools = outcome.wait.kind === 'pause' ? outcome.wait.pause.options : undefined;
      output.note(`Reply, or go on with /retry${tools ? ` ${[...tools, 'any'].join('|')}` : ''}.`, 'dim');
    } else if (await askOnTerminal(api, id, outcome.wait, keyboard)) return true;
    else if (keyboard.hasEnded) return false;
    else if (outcome.wait.kind === 'approval') {
      await api.call('session.stop', { id });
      return true;
    } else output.note('Your next message answers it, and /retry asks again.', 'dim');

    // What was typed for a run that has not gone as expected is the user's to send again, or not.
    const { queue } = await this.claim();
    const queued = queue.filter(({ attachments, held }) => !attachments && !held);
    for (const message of queued) await api.call('queue.remove', { id, queueId: message.id });
    keyboard.restore([...queued.map(({ text }) => text), ...this.#deferred.splice(0)]);
    return false;
  }

  #interrupt(): void {
    const { id } = this;
    if (this.#isBusy) this.#isStopWanted = true;
    else if (this.keyboard.takeTyped().length > 0) return;
    else this.output.note('Ctrl-D or /exit leaves.', 'dim');
    // A command can outlast its run, so there may be one to stop at the prompt too.
    if (id) this.api.call('session.stop', { id }).catch((error) => this.#showError(error));
  }

  #showError(error: unknown): void {
    this.output.note(messageOf(error), 'red');
    if (hasCode(error, 'DamagedLog')) this.output.note(`To repair it: belay --session ${this.id} --repair`);
    if (hasCode(error, 'NeedsReview')) this.output.note('/retry shows it.', 'dim');
  }
}
