import { expect, test } from 'vitest';
import { type RouterConfig, routerConfig } from '#core/models/config/config.ts';
import type { Question } from '#core/models/model.ts';
import { confidence, createRouter, routerBody } from '#core/models/router.ts';
import { sources, standIn } from '../support/models.ts';
import { fail, firewall, hang, type StandInOptions } from '../support/stand-in/index.ts';

const question: Question = {
  state: { request: 'Fix the parser' },
  instructions: 'Which step comes next?',
  options: { read: 'Look at a file', edit: 'Change a file', done: 'Finish' },
};

async function bench(routes: StandInOptions['routes'], changes: Partial<RouterConfig> = {}) {
  const server = await standIn({ routes });
  const router = createRouter({ ...(routerConfig(sources(server.routedEnv)) as RouterConfig), ...changes });
  const stop = new AbortController();
  return { server, stop, decide: (state = question.state) => router.decide({ ...question, state }, stop.signal) };
}

const answer = (next: object) => fail(200, { answers: { next } });

test('a decision has every label in the order offered, and its price', async () => {
  const { decide, server } = await bench([{ edit: 0.8, read: 0.19 }]);
  const { choice, probabilities, spend } = await decide();
  expect(choice).toBe('edit');
  expect(Object.entries(probabilities)).toEqual([
    ['read', 0.19],
    ['edit', 0.8],
    ['done', 0],
  ]);
  expect(spend.model).toBe('jev-1.14.0');
  expect(spend.cost_usd).toBeCloseTo((Number(server.routerRequests[0].tokens?.input) * 0.042) / 1e6, 12);
});

test('a large state with text that the SDK or the service would refuse is sent as it can be rebuilt', async () => {
  const { decide, server } = await bench(['read']);
  const state = { output: `<image:${'ab'.repeat(16)}> \ud83d ${'long '.repeat(1000)}` };
  expect((await decide(state)).choice).toBe('read');
  expect(server.routerRequests[0].raw).toBe(JSON.stringify(routerBody('jev-latest', { ...question, state })));
});

test.each([
  ['an HTML 403', firewall(), 'FirewallRefusal', /firewall/],
  ['a JSON 403', fail(403, { detail: 'Access denied' }), 'Rejected', /denied access.*Access denied.*this key/],
  ['a 402', fail(402, { detail: { error_type: 'billing_error' } }), 'NoCredit', /no credit/],
  ['an overflow', fail(400, { detail: { error_type: 'max_tokens_exceeded' } }), 'PromptTooLong', /too long/],
  ['a 422', fail(422, { detail: [{ loc: ['body'], msg: 'Field required' }] }), 'Rejected', /Field required/],
  ['a 529', fail(529), 'Unavailable', /HTTP 529/],
  ['an error under 200', fail(200, { error: { code: 429, message: 'Slow down' } }), 'RateLimited', /Slow down/],
  ['a page under 200', fail(200, '<html>'), 'MalformedReply', /no choice/],
  ['a label not on offer', answer({ choice: 'rm', probabilities: { rm: 1 } }), 'MalformedReply', /not on offer/],
  ['no probabilities', answer({ choice: 'read', probabilities: {} }), 'MalformedReply', /no probability/],
  ['a probability of 7', answer({ choice: 'read', probabilities: { read: 7 } }), 'MalformedReply', /malformed/],
])('%s fails by name, after one request', async (_, reply, code, message) => {
  const { decide, server } = await bench([reply]);
  await expect(decide()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(server.routerRequests).toHaveLength(1);
});

test('a silent router is given up on', async () => {
  const { decide } = await bench([hang()], { timeoutMs: 50 });
  await expect(decide()).rejects.toMatchObject({ code: 'Unavailable' });
});

test('an abort throws its reason', async () => {
  const reason = new Error('Stopped');
  const { decide, stop } = await bench(() => {
    stop.abort(reason);
    return hang();
  });
  await expect(decide()).rejects.toBe(reason);
});

test('confidence is the distance from an even spread', () => {
  expect(confidence([0.8, 0.18, 0.02])).toBeCloseTo(0.7);
  expect(confidence([0.33, 0.33, 0.33])).toBe(0);
  expect(confidence([1])).toBe(1);
});
