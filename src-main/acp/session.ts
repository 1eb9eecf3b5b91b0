import { once } from 'node:events';
import type {
  ContentBlock,
  LoadSessionResponse,
  PromptResponse,
  SetSessionConfigOptionResponse,
  StopReason,
} from '@agentclientprotocol/sdk';
import { Queue } from '#core/api/index.ts';
import type { Outcome, SessionOptions } from '#shared/api/sessions.ts';
import { undoCommand } from '#shared/api/undo-latest.ts';
import { BelayError, type ErrorCode } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { statusOf } from '#shared/session/state.ts';
import { serverWarnings } from '#shared/wording/mcp.ts';
import { type Choices, changeChoice, describeChoices, saveChoices } from './choices.ts';
import { liveQuestions } from './live-questions.ts';
import { availableCommands, type Message, readPrompt } from './message.ts';
import type { Place } from './place.ts';
import { askAboutOutcome, askAboutReviews } from './questions.ts';
import { Transcript } from './transcript.ts';

/** A session as an editor drives it. It is locked only during a prompt, so the window can take a turn between two. */
export class EditorSession {
  isStored: boolean;
  readonly #place: Place;
  readonly #options: SessionOptions;
  readonly #transcript: Transcript;
  readonly #askLive: (event: LiveEvent) => void;
  readonly #warnedOf = new Set<string>();
  /** Until the session is stored. */
  #draft: Choices = {};
  /** What the editor was last told. */
  #shown = { choices: '', commands: '' };
  /** Editors do not wait for one choice before they send the next, or a prompt. */
  readonly #inOrder = new Queue();
  #turn: { cancel: AbortController; ended: Promise<unknown> } | undefined;

  constructor(place: Place, options: SessionOptions, isStored: boolean) {
    this.isStored = isStored;
    this.#place = place;
    this.#options = options;
    this.#transcript = new Transcript(place);
    this.#askLive = liveQuestions(place, (text) => this.#transcript.notice(text));
  }

  get isWorking(): boolean {
    return this.#turn !== undefined;
  }

  /** The answer to making or loading the session. */
  async introduce(): Promise<LoadSessionResponse> {
    const described = await describeChoices(this.#place, await this.#choices());
    this.#shown = { choices: JSON.stringify(described), commands: '' };
    // An editor drops updates for a session that it does not know yet.
    setImmediate(() => this.offerCommands(true));
    return described;
  }

  async replay(): Promise<void> {
    const { api, editor, id } = this.#place;
    this.#transcript.replay((await api.call('session.page', { id, downToSeq: 1 })).events);
    const { state, live, heldElsewhere } = await api.call('session.open', { id });
    if (heldElsewhere) this.#transcript.notice('Another Belay window or command is working in this session.');
    else if (['approval', 'review', 'interrupted'].includes(statusOf(state, live))) {
      this.#transcript.notice('This session has unfinished work. Send /continue to go on with it.');
    }
    await editor.told();
  }

  receive(event: LiveEvent): void {
    this.#transcript.apply(event);
    this.#askLive(event);
    if (event.kind === 'plan_approved') void this.#showChoices().catch(console.error);
  }

  /** Each warning is given once. */
  warn(warning: string): void {
    if (!this.#warnedOf.has(warning)) this.#transcript.notice(warning);
    this.#warnedOf.add(warning);
  }

  /** MCP servers have prompts too. They can take seconds to start, so no other update waits for this one. */
  offerCommands(startServers = false): void {
    availableCommands(this.#place, startServers).then((commands) => {
      if (this.#shown.commands === JSON.stringify(commands)) return;
      this.#shown.commands = JSON.stringify(commands);
      this.#place.editor.tell({ sessionUpdate: 'available_commands_update', availableCommands: commands });
    }, console.error);
  }

  async configure(option: string, value: string): Promise<SetSessionConfigOptionResponse> {
    await this.#inOrder.run(async () => {
      const before = await this.#choices();
      const after = await changeChoice(this.#place, before, option, value);
      if (this.isStored) await saveChoices(this.#place, before, after);
      else this.#draft = after;
    });
    return { configOptions: (await this.#showChoices()).configOptions };
  }

  async rename(title: string): Promise<{ title: string }> {
    const { api, id } = this.#place;
    if (!this.isStored) throw new BelayError('BadRequest', 'A session can be named once it has a message.');
    await api.call('session.rename', { id, title });
    return { title };
  }

  /** `dropped` aborts when the editor goes away. A call that waits for approval can then be answered elsewhere. */
  async prompt(blocks: ContentBlock[], dropped: AbortSignal): Promise<PromptResponse> {
    if (this.#turn && !this.#turn.cancel.signal.aborted)
      throw new BelayError('BadRequest', 'The session is working. Cancel that prompt first.');
    const { api, editor, id } = this.#place;
    const cancel = new AbortController();
    const signal = AbortSignal.any([cancel.signal, dropped]);
    const stop = (): Promise<void> =>
      api.call('session.stop', { id, keepApproval: dropped.aborted && !cancel.signal.aborted });
    // An editor may send the next prompt without waiting for the one that it has cancelled.
    const answered = this.settled()
      .then(() => this.#answer(blocks, signal, stop))
      .finally(async () => {
        if (this.isStored) await api.call('session.leave', { id });
        await editor.told();
        if (this.#turn?.cancel === cancel) this.#turn = undefined;
      });
    this.#turn = { cancel, ended: Promise.allSettled([answered]) };
    const stopReason = await answered;
    return { stopReason: signal.aborted ? 'cancelled' : stopReason };
  }

  async cancel(): Promise<void> {
    this.#turn?.cancel.abort();
    await this.settled();
  }

  async settled(): Promise<void> {
    await this.#turn?.ended;
  }

  async #answer(blocks: ContentBlock[], signal: AbortSignal, stop: () => Promise<void>): Promise<StopReason> {
    const { api, id } = this.#place;
    const message = await readPrompt(this.#place, blocks);
    const hasWork = await (this.isStored ? this.#goOn(message, signal) : this.#inOrder.run(() => this.#start(message)));
    if (!hasWork) return 'end_turn';
    const stopped = once(signal, 'abort').then(() => undefined);
    for (let resume = message.command === 'continue'; !signal.aborted; resume = false) {
      const outcome = await Promise.race([stopped, api.call('session.untilNeeded', { id, resume })]);
      const answer = outcome && (await askAboutOutcome(this.#place, outcome, signal));
      if (answer === 'cancelled') break;
      if (outcome && answer === 'unanswered') return this.#end(outcome);
    }
    await stop();
    return 'cancelled';
  }

  /** Stores the session with its first message. */
  async #start(message: Message): Promise<boolean> {
    const { api, editor, id, workspace } = this.#place;
    if (message.command) throw new BelayError('BadRequest', 'The session is empty. Send a message first.');
    // With no model to answer, the user would be left with a failed session for each try.
    const { generator, router } = await api.call('models.status', { choice: this.#draft.model });
    const problem = generator.problem ?? router?.problem;
    if (problem) throw new BelayError(problem.code, `${problem.message} Belay's window has the model settings.`);
    await api.call('session.start', { id, workspace, claim: this.#options, ...this.#draft, ...message });
    this.isStored = true;
    const { title } = (await api.call('session.open', { id })).state;
    editor.tell({ sessionUpdate: 'session_info_update', title });
    return true;
  }

  /** Passes a later message on. Returns whether there is work to follow. */
  async #goOn(message: Message, signal: AbortSignal): Promise<boolean> {
    const { api, id } = this.#place;
    const { state, status } = await this.#inOrder.run(() => api.call('session.claim', { id, options: this.#options }));
    // The window may have changed them meanwhile.
    await this.#showChoices();
    if (message.command === 'continue') {
      const isDone = status === 'resting' && state.ending?.kind === 'final' && state.queue.length === 0;
      if (isDone) this.#transcript.notice('There is no unfinished work. Send a message.');
      return !isDone;
    }
    if (message.command === 'undo' || message.command === 'redo') {
      this.#transcript.report(await undoCommand(api, id, message.command, message.given));
      return false;
    }
    const reviews = status === 'review' ? await api.call('session.review', { id }) : [];
    if (reviews.length > 0 && !(await askAboutReviews(this.#place, { reviews }, signal))) {
      this.#transcript.notice('Your message was not sent, since the interrupted call has to be acknowledged first.');
      return false;
    }
    if (message.command) await api.call('session.compact', { id });
    else await api.call('session.send', { id, ...message, overrule: true });
    return !message.command;
  }

  async #end(outcome: Outcome): Promise<StopReason> {
    const { api, id, workspace } = this.#place;
    for (const warning of serverWarnings(await api.call('mcp.status', { workspace, id }))) this.warn(warning);
    this.offerCommands();
    if (outcome.kind === 'failure') throw new BelayError(outcome.code as ErrorCode, outcome.message);
    if (outcome.kind === 'stopped') return 'cancelled';
    const isAtLimit = outcome.kind === 'wait' && outcome.wait.kind === 'pause' && outcome.wait.pause.reason === 'limit';
    return isAtLimit ? 'max_turn_requests' : 'end_turn';
  }

  async #choices(): Promise<Choices> {
    const { api, id } = this.#place;
    if (!this.isStored) return this.#draft;
    const { mode, model, planning } = (await api.call('session.open', { id })).state;
    return { mode, model, planning };
  }

  /** Older editors know only modes, and newer ones only options, so both are kept up to date. */
  async #showChoices(): ReturnType<typeof describeChoices> {
    const { editor } = this.#place;
    const described = await describeChoices(this.#place, await this.#choices());
    if (JSON.stringify(described) !== this.#shown.choices) {
      this.#shown.choices = JSON.stringify(described);
      editor.tell({ sessionUpdate: 'current_mode_update', currentModeId: described.modes.currentModeId });
      editor.tell({ sessionUpdate: 'config_option_update', configOptions: described.configOptions });
    }
    return described;
  }
}
