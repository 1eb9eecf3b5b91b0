import { expect, test } from 'vitest';
import { Budget } from '#core/context/budget.ts';
import { Context } from '#core/context/context.ts';
import { SessionFolder } from '#core/log/folder.ts';
import { emptyState } from '#shared/session/state.ts';

test.each([undefined, 8192])(
  'a budget that an overflow cut ends when the window is raised from %s',
  (window_tokens) => {
    const budget = new Budget();
    budget.apply({ kind: 'budget', data: { model: 12_000, router: 1, reason: 'window', window_tokens } });
    expect([budget.largest, budget.startingAt(undefined, window_tokens)]).toEqual([12_000, 12_000]);
    expect(budget.startingAt(undefined, 65_536)).toBe(183_000);
  },
);

function contextAfter(...events) {
  const context = new Context(new SessionFolder('unused'));
  for (const [kind, data] of events) context.apply({ kind, data }, emptyState(''));
  return context;
}

test('asking for a commit message does not count as keeping the conversation in the cache', () => {
  const { lastPrompt } = contextAfter(
    ['model_started', { stage: 'arguments', bytes: 9 }],
    ['model_started', { stage: 'commit_message' }],
  );
  expect(lastPrompt.data.stage).toBe('arguments');
});

test('what one provider refused is tried at another that has a model of the same name', () => {
  const run = (provider) => ['run_started', { model: 'qwen', wire: { provider, model: 'qwen' } }];
  const refusals = [
    run('llamacpp'),
    ['notice', { topic: 'no_images', text: '' }],
    ['model_started', { turns: 'text_only', refused_options: ['system'] }],
  ];
  const after = (provider) => {
    const { blind, turns, refusedOptions } = contextAfter(...refusals, run(provider));
    return [blind, turns, refusedOptions];
  };
  expect(after('llamacpp')).toEqual([true, 'text_only', ['system']]);
  expect(after('vllm')).toEqual([false, undefined, undefined]);
});
