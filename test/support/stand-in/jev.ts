import { tokensIn } from './cache.ts';
import { fail, type Reply, type Route, type RouterRequest } from './script.ts';

const MAX_TOKENS = 32_000;

export const jevError = (message: string) => fail(400, { detail: { error_type: 'api_usage_error', message } });

export function jevRefusal({ body, raw, labels }: RouterRequest): Reply | undefined {
  const missing = ['model', 'state', 'questions'].find((field) => body[field] == null);
  if (missing) return fail(422, { detail: [{ loc: ['body', missing], msg: 'Field required', type: 'missing' }] });
  if (labels.length < 1 || labels.length > 255) return fail(400, { detail: 'A choice takes 1 to 255 labels' });
  if (tokensIn(raw) > MAX_TOKENS) return fail(400, { detail: { error_type: 'max_tokens_exceeded' } });
  return undefined;
}

function isReply(route: Route): route is Reply {
  return typeof route === 'object' && Object.values(route).some((value) => typeof value !== 'number');
}

export function jevReply(request: RouterRequest, route: Route): Reply {
  if (isReply(route)) return route;
  const { body, raw, labels } = request;
  const given = typeof route === 'string' ? { [route]: 1 } : route;
  const stray = Object.keys(given).find((label) => !labels.includes(label));
  if (stray) return jevError(`The stand-in's script answers "${stray}", but the labels are: ${labels.join(', ')}`);

  // The real service keeps to no order.
  const entries = labels.toReversed().map((label) => [label, given[label] ?? 0] as const);
  const [choice, top] = entries.reduce((best, entry) => (entry[1] >= best[1] ? entry : best));
  const confidence = labels.length === 1 ? 1 : (top - 1 / labels.length) / (1 - 1 / labels.length);
  const answer = { type: 'choice', choice, confidence, probabilities: Object.fromEntries(entries) };
  request.tokens = { input: tokensIn(raw), cached: 0, written: 0, output: labels.length, reasoning: 0 };
  const usage = { input_tokens: request.tokens.input, output_tokens: request.tokens.output };
  const answers = Object.fromEntries(Object.keys(body.questions).map((id) => [id, answer]));
  return { http: { status: 200, body: { model: 'jev-1.14.0', answers, usage }, headers: {} } };
}
