import { expect, inject, test } from 'vitest';
import { createGenerator } from '#core/models/generator.ts';
import { resolveModels } from '#core/models/setup/choice.ts';
import { settingsSchema } from '#shared/settings.ts';
import { project } from '../support/project.ts';
import { type Server, startServer, WINDOW_TOKENS } from './server.ts';

// Nothing stands between Belay and the server here. A grammar or a schema leaves the model one thing to say.

const environment = ({ url }: Server) => ({ LLM_BASE_URL: `${url}/v1`, LLM_PROVIDER: 'llamacpp', LLM_MODEL: 'local' });

test.each(['chat', 'messages'])("an answer and its usage are read from the server's own %s stream", async (api) => {
  using server = await startServer(inject('launch'), '--grammar', 'root ::= "ok"');
  const session = await project({ env: { ...environment(server), LLM_API: api } });
  expect((await session.run('--no-mcp', 'Say ok.')).result).toMatchObject({ status: 'completed', summary: 'ok' });
  const { tokens, usage } = session.log('usage')[0].data;
  expect(usage).toHaveProperty(api === 'chat' ? 'prompt_tokens' : 'input_tokens');
  expect(Math.min(tokens.input, tokens.output)).toBeGreaterThan(0);
});

test('the server tells its window, and a forced call is read from its own stream', async () => {
  using server = await startServer(inject('launch'));
  const sources = { env: environment(server), settings: settingsSchema.parse({}), storedKey: () => undefined };
  const { generator } = await resolveModels({ ...sources, choice: { effort: 'off' } });
  expect(generator.windowTokens).toBe(WINDOW_TOKENS);
  const parameters = {
    type: 'object',
    properties: { path: { enum: ['a.ts'] } },
    required: ['path'],
    additionalProperties: false,
  };
  const { calls } = await createGenerator(generator).generate(
    {
      messages: [{ role: 'user', text: 'Read a.ts.' }],
      tools: [{ name: 'selected_action', description: 'Read a file.', parameters }],
      toolChoice: 'forced',
    },
    { signal: new AbortController().signal, onText() {}, onProgress() {} },
  );
  expect(calls.map((made) => JSON.parse(made.arguments))).toEqual([{ path: 'a.ts' }]);
});
