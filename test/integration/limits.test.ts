import { expect, onTestFinished, test } from 'vitest';
import { type ProjectOptions, startProject } from '../support/belay.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

async function project(options: ProjectOptions) {
  const started = await startProject({ files: { 'a.txt': 'alpha' }, ...options });
  onTestFinished(started.close);
  return started;
}

const look = (index: number) => call('glob', { pattern: `*${index}` });

test.each([
  ['has no price', { LLM_MODEL: 'mystery' }, {}, /no price for mystery/],
  ['says nothing at great cost', {}, { calls: [], usage: { prompt_tokens: 9, completion_tokens: 9e6 } }, /limit of/],
  ['reports no usage', {}, { usage: null }, /did not report its usage/],
])('a cost limit pauses after each reply of a model that %s', async (_, env, reply, cause) => {
  const settings = { limits: { costUsd: 0.5 } };
  const { run, resume, standIn } = await project({
    env,
    settings,
    replies: (_, index) => ({ ...look(index), ...reply }),
  });
  const { code, result } = await run('Work');
  expect([code, result.status, standIn.requests.length]).toEqual([2, 'needs_input', 1]);
  expect(result.summary).toMatch(cause);
  await resume();
  expect(standIn.requests).toHaveLength(2);
});

test('an unknown cost stops nothing without a cost limit, or once the model is called free', async () => {
  const free = { limits: { costUsd: 0.5 }, prices: { mystery: { input: 0, cached: 0, output: 0 } } };
  for (const settings of [{ limits: { steps: 9 } }, free]) {
    const { run } = await project({ env: { LLM_MODEL: 'mystery' }, settings, replies: [look(1), say('Done.')] });
    expect((await run('Work')).result.status).toBe('completed');
  }
});

test('the minutes limit ends a reply that never does', async () => {
  const { run, log } = await project({ settings: { limits: { minutes: 0.03 } }, replies: [hang(say('Let me'))] });
  const { code, result } = await run('Work');
  expect([code, result.summary]).toEqual([2, expect.stringContaining('limit of 0.03 minutes')]);
  expect(log().at(-1)).toMatchObject({ kind: 'final', data: { pause: { reason: 'limit' } } });
});

test.each([2400, 6400])(
  "a read of %i bytes never pushes the request out of Ollama's window unnoticed",
  async (bytes) => {
    const files = Object.fromEntries([0, 1, 2, 3, 4, 5].map((name) => [name, `line ${name}\n`.repeat(bytes / 7)]));
    const { run, log, standIn } = await project({
      provider: 'ollama',
      windowTokens: 4096,
      files,
      replies: (_, index) => (index < 6 ? call('read', { path: String(index) }) : say('Done.')),
    });
    const { result } = await run('Read them all');
    // The stand-in drops messages from a prompt that is over its window, as Ollama does.
    const sizes = standIn.requests.map(({ raw }) => raw.length);
    expect([result.status, sizes.filter((size) => size > 4096 * 4)]).toEqual(['completed', []]);
    expect(log('compaction').length).toBeGreaterThan(0);
  },
);

test('a reply to a prompt that Ollama has cut is not used, and the remedy is named', async () => {
  const { run, log } = await project({ provider: 'ollama', windowTokens: 1024, replies: () => look(1) });
  const { code, result } = await run('Work');
  expect([code, log('tool_started')]).toEqual([2, []]);
  expect(result.summary).toMatch(/1024 tokens.*OLLAMA_CONTEXT_LENGTH/);
});
