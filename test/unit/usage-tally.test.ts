import { expect, test } from 'vitest';
import { exactCacheHits, formatCacheHits, formatCost, formatTokens, tallyUsage } from '#shared/session/usage.ts';

const user = (text: string, steering = false) => ({ kind: 'user', data: { text, steering } });
const started = (stage = 'arguments') => ({ kind: 'model_started', data: { stage, bytes: 4000 } });
const step = (cost_usd: number | null, cached: number | null = 900, stage = 'arguments') => [
  started(stage),
  { kind: 'usage', data: { stage, cost_usd, tokens: { input: 1000, cached, output: 10 } } },
];
const tally = (events: object[], isRunning = false) =>
  tallyUsage(events.map((event, index) => ({ ...event, seq: index + 1 })) as never, isRunning);

test.each([
  ['no request has a price', [null, null], 'unknown'],
  ['only some have one', [0.25, null], '≥$0.25'],
  ['it is tiny', [0.000012], '$0.000012'],
  ['the model is free', [0], '$0'],
])('the cost when %s', (_name, costs, shown) => {
  expect(formatCost(tally(costs.flatMap((cost) => step(cost))).total.costUsd)).toBe(shown);
});

test('cache hits are a share of the requests that report them', () => {
  const { total, stages } = tally([...step(1), ...step(1, null, 'router')]);
  expect([total, ...stages.values()].map(formatCacheHits)).toEqual(['90%', '90%', 'unknown']);
});

test('a request that was cut short is unknown, and one in flight is not counted', () => {
  const events = [user('a'), ...step(1), started()];
  expect(formatTokens(tally(events).total.input)).toBe('≥1K');
  expect(formatTokens(tally(events, true).total.input)).toBe('1K');
});

test('steering stays in its turn, and a stopped request in the turn that made it', () => {
  const { turns } = tally([user('a'), ...step(1), user('also', true), started(), user('b'), ...step(1)]);
  expect(turns.map(({ request, stages }) => [request, stages.get('arguments')?.requests])).toEqual([
    ['a', 2],
    ['b', 1],
  ]);
});

test('each point of the chart carries the budget then in force, and whether a compaction came first', () => {
  const budget = (model: number) => ({ kind: 'budget', data: { model } });
  const compaction = { kind: 'compaction', data: { audience: 'model' } };
  const { points } = tally([budget(10), ...step(1), compaction, budget(20), ...step(1), ...step(1)]);
  expect(points.map((point) => [point.budget, point.compacted])).toEqual([
    [10, false],
    [20, true],
    [20, false],
  ]);
});

test('a share of cache hits is not lost to rounding', () => {
  const tally = { cache: { hits: 29_000, of: 50_000 } };
  expect([formatCacheHits(tally), exactCacheHits(tally)]).toEqual(['58%', '29,000 of 50,000']);
});
