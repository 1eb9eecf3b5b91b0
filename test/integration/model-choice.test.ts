import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startProject } from '../support/belay.ts';
import { standIn } from '../support/models.ts';
import { GENERATOR_KEY, say } from '../support/stand-in/index.ts';

test('--model and --effort choose among the providers, and the session keeps the choice', async () => {
  const claude = await standIn({ provider: 'anthropic', replies: () => say('From Claude.') });
  const project = await startProject({ env: { CLAUDE_KEY: GENERATOR_KEY }, replies: () => say('From DeepSeek.') });
  onTestFinished(project.close);
  const work = {
    provider: 'anthropic',
    baseUrl: `${claude.url}/v1`,
    api: 'messages',
    model: '',
    keyVariable: 'CLAUDE_KEY',
  };
  writeFileSync(join(project.home, 'settings.json'), JSON.stringify({ providers: { work } }));

  const refused = await project.start('--effort', 'hard', 'Hello').ended;
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('no effort "hard"')]);

  await project.run('--model', 'claude-opus-5-5', '--effort', 'low', 'Hello');
  await project.resume('--effort', 'high', 'Again');
  await project.resume('--model', 'work/claude-haiku-5-5', 'Again');
  expect(claude.requests.map(({ prompt }) => [prompt.model, prompt.effort])).toEqual([
    ['claude-opus-5-5', 'low'],
    ['claude-opus-5-5', 'high'],
    ['claude-haiku-5-5', 'medium'],
  ]);
  expect((await project.resume('--model', 'deepseek-flash', 'And you?')).result.summary).toBe('From DeepSeek.');
});
