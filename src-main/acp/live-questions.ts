import type { ElicitationPropertySchema } from '@agentclientprotocol/sdk';
import { messageOf } from '#shared/errors.ts';
import type { Data, InputAnswer, InputField, LiveEvent } from '#shared/events/index.ts';
import { type InputRequest, inputProblem, inputTitle } from '#shared/session/input.ts';
import { visible } from '#shared/wording/approval.ts';
import type { Place } from './place.ts';
import { askApproval } from './questions.ts';

/** Asks what a command or an MCP server waits for while it runs. A background job can ask between two prompts. */
export class LiveQuestions {
  readonly #place: Place;
  readonly #warn: (text: string) => void;
  readonly #open = new Map<string, AbortController>();

  constructor(place: Place, warn: (text: string) => void) {
    this.#place = place;
    this.#warn = warn;
  }

  apply({ kind, data }: LiveEvent): void {
    if (kind === 'connection_requested') this.#ask(data.call_id, (signal) => this.#askConnection(data, signal));
    if (kind === 'input_requested') this.#ask(data.id, (signal) => this.#askInput(data, signal));
    if (kind === 'connection_withdrawn') this.#open.get(data.call_id)?.abort();
    if (kind === 'input_answered') this.#open.get(data.id)?.abort();
  }

  #ask(key: string, ask: (signal: AbortSignal) => Promise<void>): void {
    const withdrawal = new AbortController();
    this.#open.set(key, withdrawal);
    ask(withdrawal.signal)
      .catch((error) => this.#warn(messageOf(error)))
      .finally(() => this.#open.delete(key));
  }

  /** An editor that fails to ask has said no, or the command would wait for good. */
  async #askConnection(request: Data<'connection_requested'>, signal: AbortSignal): Promise<void> {
    const { api, id } = this.#place;
    const decision = await askApproval(this.#place, request, signal).catch((error) => this.#warn(messageOf(error)));
    if (!signal.aborted)
      await api.call('session.decide', { id, callId: request.call_id, approved: false, ...decision });
  }

  async #askInput(request: InputRequest, signal: AbortSignal): Promise<void> {
    const { api, id } = this.#place;
    const answer = await this.#fillIn(request, signal).catch((error) => this.#warn(messageOf(error)));
    if (signal.aborted) return;
    if (!answer) this.#warn(`${describeInput(request)}\nThis editor cannot show forms, so it was declined.`);
    await api.call('mcp.answer', { id, inputId: request.id, action: 'decline', ...answer });
  }

  async #fillIn(request: InputRequest, signal: AbortSignal, problem = ''): Promise<InputAnswer | undefined> {
    const { fields } = request;
    const form = {
      properties: Object.fromEntries(fields.map((field) => [field.name, propertyOf(field)])),
      required: fields.filter(({ required }) => required).map(({ name }) => name),
    };
    const reply = await this.#place.editor.fillIn(`${describeInput(request)}\n${problem}`.trim(), form, signal);
    if (reply?.action !== 'accept') return reply && { action: reply.action === 'decline' ? 'decline' : 'cancel' };
    const values = (reply.content ?? {}) as NonNullable<InputAnswer['values']>;
    const wrong = fields.map((field) => inputProblem(field, values[field.name])).find(Boolean);
    // An editor that gives the same wrong answer twice is not asked again.
    if (wrong && wrong === problem) return { action: 'cancel' };
    return wrong ? this.#fillIn(request, signal, wrong) : { action: 'accept', values };
  }
}

/** A page is a form with no fields, because Belay opens it once the user accepts. */
function describeInput(request: InputRequest): string {
  return visible(`${inputTitle(request)}: ${request.message}\n${request.url ?? ''}`.trim());
}

function propertyOf(field: InputField): ElicitationPropertySchema {
  const { type, label: title, description, options = [], min, max, format } = field;
  const common = { title, description, default: field.default };
  const titled = options.map(({ value, label }) => ({ const: value, title: label }));
  switch (type) {
    case 'text':
      return { ...common, type: 'string', minLength: min, maxLength: max, format };
    case 'choice':
      return { ...common, type: 'string', oneOf: titled };
    case 'choices':
      return { ...common, type: 'array', items: { anyOf: titled }, minItems: min, maxItems: max };
    case 'boolean':
      return { ...common, type };
    default:
      return { ...common, type, minimum: min, maximum: max };
  }
}
