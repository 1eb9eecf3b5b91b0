import type {
  AgentContext,
  ClientCapabilities,
  CreateElicitationResponse,
  ElicitationSchema,
  PermissionOptionKind,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { Queue } from '#core/api/index.ts';
import { messageOf } from '#shared/errors.ts';

/** The other end of the connection. */
export interface Peer {
  client: AgentContext;
  capabilities: ClientCapabilities;
}

/** A button of a permission request, and what pressing it means. */
export interface Choice<Value> {
  id: string;
  name: string;
  kind: PermissionOptionKind;
  value: Value;
}

/** One session's view of the editor. What it is told and asked arrives in the order of the calls. */
export class Editor {
  readonly capabilities: ClientCapabilities;
  readonly #client: AgentContext;
  readonly #sessionId: string;
  readonly #updates = new Queue();

  constructor({ client, capabilities }: Peer, sessionId: string) {
    this.capabilities = capabilities;
    this.#client = client;
    this.#sessionId = sessionId;
  }

  /** An update that has to be fetched first is a function. One that fails is left out, and the rest go on. */
  tell(update: SessionUpdate | (() => Promise<SessionUpdate | undefined>)): void {
    this.#updates
      .run(async () => {
        const made = typeof update === 'function' ? await update() : update;
        if (made) await this.#client.notify('session/update', { sessionId: this.#sessionId, update: made });
      })
      .catch((error) => console.error(`An update was not sent to the editor: ${messageOf(error)}`));
  }

  /** Resolves once all updates so far have been sent. */
  told(): Promise<void> {
    return this.#updates.ended();
  }

  /** Gives nothing if the request is cancelled, or answered with something that was not offered. */
  async choose<Value>(
    toolCall: ToolCallUpdate,
    choices: Choice<Value>[],
    signal: AbortSignal,
  ): Promise<Value | undefined> {
    const options = choices.map(({ id, name, kind }) => ({ optionId: id, name, kind }));
    const reply = await this.#ask(signal, (sending) =>
      this.#client.request('session/request_permission', { sessionId: this.#sessionId, toolCall, options }, sending),
    );
    const outcome = reply?.outcome;
    return choices.find(({ id }) => outcome?.outcome === 'selected' && id === outcome.optionId)?.value;
  }

  /** Gives nothing if the editor has no forms, or the request is cancelled. */
  async fillIn(
    message: string,
    fields: ElicitationSchema,
    signal: AbortSignal,
  ): Promise<CreateElicitationResponse | undefined> {
    if (!this.capabilities.elicitation?.form) return undefined;
    const form = { mode: 'form', message, requestedSchema: { type: 'object', ...fields } } as const;
    return this.#ask(signal, (sending) =>
      this.#client.request('elicitation/create', { sessionId: this.#sessionId, ...form }, sending),
    );
  }

  async #ask<Reply>(signal: AbortSignal, send: (options: object) => Promise<Reply>): Promise<Reply | undefined> {
    await this.told();
    try {
      return signal.aborted ? undefined : await send({ cancellationSignal: signal, stopWaitingOnCancel: true });
    } catch (error) {
      if (signal.aborted) return undefined;
      throw error;
    }
  }
}
