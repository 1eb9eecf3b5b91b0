import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createGenerator } from '#core/models/generator.ts';
import { createRouter } from '#core/models/router.ts';
import { resolveModels } from '#core/models/setup/choice.ts';
import { prompt, sources } from '../support/models.ts';
import { startRelay } from '../support/relay.ts';
import { scratch } from '../support/scratch.ts';

test.each(['deepseek', 'anthropic', 'openai', 'gemini'] as const)(
  'both parts can be played through files as %s, and a slip can be corrected',
  async (provider) => {
    const dir = scratch();
    const relay = await startRelay(dir, provider);
    onTestFinished(relay.close);
    const { generator, router } = await resolveModels(sources(relay.routedEnv));
    const { signal } = new AbortController();
    const appears = (name: string) => vi.waitFor(() => readFileSync(join(dir, name), 'utf8'), 20_000);

    const options = { read: 'Look at a file', done: 'Finish' };
    const decision = router && createRouter(router).decide({ state: {}, instructions: 'What next?', options }, signal);
    expect(await appears('0001.request.txt')).toContain('read: Look at a file');
    writeFileSync(join(dir, '0001.reply.txt'), 'reed\n');
    expect(await appears('0001.error.txt')).toContain('read, done');
    writeFileSync(join(dir, '0001.reply.txt'), 'read\n');
    expect((await decision)?.choice).toBe('read');

    const generation = createGenerator(generator).generate(prompt, { signal, onText() {}, onProgress() {} });
    expect(await appears('0002.request.txt')).toMatch(/^read: The read tool\..*= user =+\nFix the parser\./ms);
    writeFileSync(join(dir, '0002.reply.txt'), 'Looking.\n>>> read {\n  "path": "a.ts"\n}\n>>> glob\n');
    expect(await generation).toMatchObject({
      text: 'Looking.',
      calls: [
        { name: 'read', arguments: '{"path":"a.ts"}' },
        { name: 'glob', arguments: '{}' },
      ],
    });
  },
);
