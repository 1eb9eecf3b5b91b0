import { join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { compactNow } from '#core/api/session/manage.ts';
import { project } from '../support/project.ts';
import { call, calls, fail, say, thinking } from '../support/stand-in/index.ts';
import { startServer } from './server.ts';

/** Files of llama.cpp's models/templates. */
const names = [
  'Qwen-Qwen2.5-7B-Instruct',
  'Qwen-Qwen3-0.6B',
  'Qwen3-Coder',
  'Qwen3.5-4B',
  'GLM-4.6',
  'GLM-4.7-Flash',
  'openai-gpt-oss-120b',
  'google-gemma-4-31B-it',
  'mistralai-Mistral-Nemo-Instruct-2407',
  'Mistral-Small-3.2-24B-Instruct-2506',
  'mistralai-Ministral-3-14B-Reasoning-2512',
  'unsloth-mistral-Devstral-Small-2507',
];
const folder = inject('templates');

interface Case {
  name: string;
  provider?: string;
  /** After one refusal in a session, Belay makes the roles alternate. After two, it sends calls and results as text. */
  refusals?: number;
}

const cases: Case[] = [
  ...names.map((name) => ({ name })),
  { name: 'google-gemma-2-2b-it', refusals: 2 },
  { name: 'google-gemma-2-2b-it', provider: 'other', refusals: 2 },
  { name: 'mistralai-Mistral-Nemo-Instruct-2407', provider: 'other', refusals: 1 },
  { name: 'google-gemma-4-31B-it', provider: 'other' },
];

const request = 'Find the harbour.';
const steering = 'Check the ferry too.';
const followUp = 'Rename the pier.';
const thanks = 'Thank you.';

/** Every shape of history that Belay sends. A template can drop a message silently, so the prompt must hold `shows`. */
const steps = [
  {
    shape: 'the first request',
    shows: [request],
    reply: thinking('Both files matter.', calls(call('read', { path: 'a.txt' }), call('read', { path: 'b.txt' }))),
  },
  {
    shape: 'the results of two calls',
    shows: ['lighthouse', 'breakwater'],
    reply: { ...call('read', { path: 'missing.txt' }), text: 'One more file.' },
    meanwhile: 'steer',
  },
  { shape: 'steering after a failed call', shows: [steering], reply: say('It is in the north.') },
  {
    shape: 'a follow-up',
    shows: [request, 'It is in the north.', followUp],
    reply: call('edit', { path: 'a.txt', old_str: 'lighthouse', new_str: 'jetty' }),
  },
  {
    shape: 'the result of an edit',
    shows: ['1|jetty'],
    reply: call('bash', { command: 'echo $((6000 + 174))' }),
    meanwhile: 'compact',
  },
  { shape: 'a compaction amid a run', shows: [request, steering, followUp, '6174'], reply: say('Renamed.') },
  { shape: 'a request after a compaction', shows: [followUp, thanks], reply: say('You are welcome.') },
];

describe.each([
  { api: 'chat', path: '/v1/chat/completions' },
  { api: 'messages', path: '/v1/messages' },
])('on $path', ({ api, path }) => {
  for (const { name, provider = 'llamacpp', refusals = 0 } of [{ name: 'ChatML' }, ...(folder ? cases : [])]) {
    test(`the server takes a whole session under ${name}, as provider ${provider}`, async () => {
      const template = name === 'ChatML' ? undefined : join(folder, `${name}.jinja`);
      using server = await startServer({ ...inject('launch'), template });
      const refused: string[] = [];
      const missing: string[] = [];
      const paths: string[] = [];
      const session = await project({
        provider: 'llamacpp',
        files: { 'a.txt': 'lighthouse\n', 'b.txt': 'breakwater\n' },
        env: { LLM_API: api, LLM_PROVIDER: provider },
        async replies(received) {
          const { shape, shows, reply, meanwhile } = steps[paths.length];
          const { ok, status, body } = await server.submit(received);
          if (!ok) {
            refused.push(`${shape}: ${body.error.message.slice(-200)}`);
            return fail(status, body);
          }
          paths.push(received.path);
          const prompt = await server.lastPrompt();
          missing.push(
            ...shows.filter((text) => !prompt.includes(text)).map((text) => `At ${shape}, the prompt lacks "${text}".`),
          );
          if (meanwhile === 'steer') await session.begin(steering, { steering: true });
          if (meanwhile === 'compact') await compactNow(session.belay, session.id);
          return reply;
        },
      });

      for (const text of [request, followUp, thanks]) {
        if (text === thanks) await compactNow(session.belay, session.id);
        expect(await session.ask(text), refused.join('\n')).toMatchObject({ status: 'completed' });
      }
      expect(missing).toEqual([]);
      expect(server.grammarErrors()).toEqual([]);
      expect(refused, refused.join('\n')).toHaveLength(refusals);
      expect(paths).toEqual(steps.map(() => path));
      expect(session.log('compaction').filter(({ data }) => data.audience === 'model')).toHaveLength(2);
    });
  }
});
