import type { ElicitationPropertySchema } from '@agentclientprotocol/sdk';
import { followQuestions } from '#core/api/index.ts';
import { messageOf } from '#shared/errors.ts';
import type { Data, InputAnswer, InputField, LiveEvent } from '#shared/events/index.ts';
import { type InputRequest, inputProblem, inputTitle } from '#shared/session/input.ts';
import { visible } from '#shared/wording/approval.ts';
import type { Place } from './place.ts';
import { askApproval } from './questions.ts';

/** Asks what a command or an MCP server waits for while it runs. A background job can ask between two prompts. */
export function liveQuestions(place: Place, notice: (text: string) => void): (event: LiveEvent) => void {
  const { api, id } = place;
  const warn = (error: unknown): void => notice(messageOf(error));

  /** An editor that fails to ask has said no, or the command would wait for good. */
  async function askConnection(request: Data<'connection_requested'>, signal: AbortSignal): Promise<void> {
    const decision = await askApproval(place, request, signal).catch(warn);
    if (signal.aborted) return;
    await api.call('session.decide', { id, callId: request.call_id, approved: false, ...decision });
  }

  async function askInput(request: InputRequest, signal: AbortSignal): Promise<void> {
    const answer = await fillIn(place, request, signal).catch(warn);
    if (signal.aborted) return;
    if (!answer) notice(`${describeInput(request)}\nThis editor cannot show forms, so it was declined.`);
    await api.call('mcp.answer', { id, inputId: request.id, action: 'decline', ...answer });
  }

  return followQuestions(({ kind, data }, signal) =>
    (kind === 'input_requested' ? askInput(data, signal) : askConnection(data, signal)).catch(warn),
  ).apply;
}

async function fillIn(
  place: Place,
  request: InputRequest,
  signal: AbortSignal,
  problem = '',
): Promise<InputAnswer | undefined> {
  const { fields } = request;
  const form = {
    properties: Object.fromEntries(fields.map((field) => [field.name, propertyOf(field)])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
  const reply = await place.editor.fillIn(`${describeInput(request)}\n${problem}`.trim(), form, signal);
  if (reply?.action !== 'accept') return reply && { action: reply.action === 'decline' ? 'decline' : 'cancel' };
  const values = (reply.content ?? {}) as NonNullable<InputAnswer['values']>;
  const wrong = fields.map((field) => inputProblem(field, values[field.name])).find(Boolean);
  // An editor that gives the same wrong answer twice is not asked again.
  if (wrong && wrong === problem) return { action: 'cancel' };
  return wrong ? fillIn(place, request, signal, wrong) : { action: 'accept', values };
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
