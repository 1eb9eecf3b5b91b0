import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { generatorConfig } from '#core/models/config.ts';
import { createGenerator } from '#core/models/generator.ts';
import { settingsSchema } from '#shared/settings.ts';
import { scratch } from '../support/scratch.ts';
import { call, fail, type Received, say, startStandIn } from '../support/stand-in/index.ts';

// Runs the built CLI against a real llama-server. Any model will do, even one with random weights: the server takes
// each request, and its verdict and token counts go back to Belay, but the words of each reply come from a script.

const WINDOW_TOKENS = 32_768;
const MAX_READS = 80;
const cli = join(import.meta.dirname, '../../out/cli/belay.js');
const [model, program = 'llama-server'] = process.argv.slice(2);
if (!model || !existsSync(cli)) {
  console.error('Usage: npm run build:cli && npm run test:llama -- MODEL.gguf [PATH/TO/llama-server]');
  process.exit(2);
}

async function startServer() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const flags = `--host 127.0.0.1 --port ${port} --jinja --chat-template chatml -c ${WINDOW_TOKENS} -np 1 --offline`;
  const server = spawn(program, ['-m', resolve(process.env.INIT_CWD ?? '.', model), ...flags.split(' ')], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  server.stderr.on('data', (bytes) => {
    log = (log + bytes).slice(-2000);
  });
  await once(server, 'spawn');
  process.once('exit', () => server.kill());
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    assert.equal(server.exitCode, null, `llama-server ended:\n${log}`);
    await sleep(100);
  }
  return url;
}

/** With nothing in between: the server's own stream yields the call that a schema forces. */
async function checkForcedCall(url: string) {
  const env = { LLM_BASE_URL: url, LLM_PROVIDER: 'llamacpp' };
  const generator = createGenerator(
    generatorConfig({ env, settings: settingsSchema.parse({}), storedKey: () => undefined }),
  );
  const parameters = {
    type: 'object',
    properties: { path: { enum: ['a.ts'] } },
    required: ['path'],
    additionalProperties: false,
  };
  const { calls } = await generator.generate(
    {
      messages: [{ role: 'user', text: 'Read a.ts.' }],
      tools: [{ name: 'selected_action', description: 'Read a file.', parameters }],
      toolChoice: 'forced',
    },
    { signal: new AbortController().signal, onText() {}, onProgress() {} },
  );
  assert.deepEqual(
    calls.map((made) => JSON.parse(made.arguments)),
    [{ path: 'a.ts' }],
  );
  console.log("ok: a forced call was read from the server's own stream");
}

/** Has the CLI read files until the server's window overflows, and then twice more. */
async function checkRun(url: string, mode: 'direct' | 'routed') {
  const verdicts: { overflow: boolean; input: number; cached: number }[] = [];
  let reads = 0;
  const finished = () => reads === MAX_READS || verdicts.slice(0, -2).some(({ overflow }) => overflow);

  async function reply({ body }: Received) {
    // One token is enough, and a fixed one keeps a model's nonsense from failing the server's own parser.
    const request = { ...body, max_tokens: 1, stream: false, stream_options: undefined, temperature: 0 };
    const response = await fetch(`${url}/v1/chat/completions`, { method: 'POST', body: JSON.stringify(request) });
    const answer = await response.json();
    const { usage } = answer;
    const last = finished();
    verdicts.push({
      overflow: answer.error?.type === 'exceed_context_size_error',
      input: usage?.prompt_tokens,
      cached: usage?.prompt_tokens_details.cached_tokens,
    });
    if (!response.ok) return fail(response.status, answer);
    return { ...(last ? say('Done.') : call('read', { path: `${reads++}.txt` })), usage };
  }

  const standIn = await startStandIn({
    provider: 'llamacpp',
    replies: reply,
    routes: ({ labels }) => (labels.includes('complete') ? 'complete' : finished() ? 'done' : 'read'),
  });
  // Digits take about a token each, so the server's window fills before Belay's budget of bytes does.
  const digits = (file: number) =>
    Array.from({ length: 80 }, (_, line) =>
      String(file * 80 + line)
        .repeat(40)
        .slice(0, 40),
    ).join('\n');
  const workspace = scratch(
    Object.fromEntries(Array.from({ length: MAX_READS }, (_, file) => [`${file}.txt`, digits(file)])),
  );
  const env = {
    PATH: process.env.PATH,
    BELAY_HOME: scratch(),
    ...(mode === 'routed' ? standIn.routedEnv : standIn.env),
  };
  const args = [cli, '--json', '--no-mcp', '--workspace', workspace, 'Read the numbered files in order.'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env, maxBuffer: 1e8 }).catch((error) => error);
  await standIn.close();
  const events = stdout
    .trim()
    .split('\n')
    .map((line: string) => JSON.parse(line));
  assert.equal(events.at(-1).data.status, 'completed', JSON.stringify(events.slice(-3)));

  assert.deepEqual(
    verdicts.filter(({ overflow, input }) => !overflow && !input),
    [],
  );
  console.log(`ok, ${mode}: the server accepted all ${verdicts.filter(({ input }) => input).length} requests that fit`);

  const full = verdicts.findIndex(({ overflow }) => overflow);
  assert.ok(full > 2, 'The window did not overflow after a few steps.');
  const growing = verdicts.slice(0, full);
  for (const [index, { cached }] of growing.entries()) {
    // The few tokens that open the reply are rendered anew.
    assert.ok(
      cached >= (growing[index - 1]?.input ?? 0) - 16,
      `Request ${index + 1} missed the cache: ${JSON.stringify(growing)}`,
    );
  }
  const share =
    growing.reduce((sum, { cached }) => sum + cached, 0) / growing.reduce((sum, { input }) => sum + input, 0);
  console.log(`ok, ${mode}: each request found the one before it in the cache (${Math.round(share * 100)}% of tokens)`);

  const steps = events.filter(
    ({ kind, data }: Received['body']) =>
      (kind === 'model_started' && data.provider === 'llamacpp') ||
      (kind === 'compaction' && data.audience === 'model'),
  );
  assert.equal(steps[full + 1].kind, 'compaction');
  assert.ok(verdicts[full + 1].input < WINDOW_TOKENS);
  console.log(
    `ok, ${mode}: its overflow error led to a compaction, from ${growing.at(-1)?.input} to ${verdicts[full + 1].input} tokens`,
  );
}

const url = await startServer();
await checkForcedCall(url);
await checkRun(url, 'direct');
await checkRun(url, 'routed');
process.exit(0);
