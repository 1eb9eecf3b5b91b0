import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Received } from '../support/stand-in/index.ts';

export const WINDOW_TOKENS = 32_768;

interface Launch {
  program: string;
  model: string;
  /** A Jinja file. Without one, the server uses ChatML. */
  template?: string;
}

export type Server = Awaited<ReturnType<typeof startServer>>;

/** A real llama-server on a loopback port. */
export async function startServer({ program, model, template }: Launch, ...extraFlags: string[]) {
  const port = await freePort();
  const flags = [
    ...`--host 127.0.0.1 --port ${port} --jinja -c ${WINDOW_TOKENS} -np 1 --offline`.split(' '),
    ...(template ? ['--chat-template-file', template] : ['--chat-template', 'chatml']),
  ];
  const child = spawn(program, ['-m', model, ...flags, ...extraFlags], {
    // With this, /slots shows the last prompt as the template rendered it.
    env: { ...process.env, LLAMA_SERVER_SLOTS_DEBUG: '1' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (bytes) => {
    log += bytes;
  });
  await once(child, 'spawn');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    assert.equal(child.exitCode ?? child.signalCode, null, `llama-server ended:\n${log.slice(-2000)}`);
    await sleep(100);
  }

  return {
    url,
    /** Passes on one of Belay's requests, and asks for a single token: the reply's words come from a script. */
    async submit({ path, body }: Received) {
      const request = { ...body, max_tokens: 1, stream: false, stream_options: undefined, temperature: 0 };
      const response = await fetch(url + path, { method: 'POST', body: JSON.stringify(request) });
      const answer = await response.json();
      // This error is about the token that the model then produced, which gpt-oss's parser cannot take by itself.
      const ok = response.ok || answer.error.message.startsWith('Failed to parse input at pos');
      return { ok, status: response.status, body: answer };
    },
    /** A grammar that it cannot build from the tools' schemas is only logged, and calls then go unconstrained. */
    grammarErrors: () => log.match(/error parsing grammar.*/g) ?? [],
    async lastPrompt(): Promise<string> {
      const [slot] = await (await fetch(`${url}/slots`)).json();
      return slot.prompt;
    },
    [Symbol.dispose]() {
      process.off('exit', kill);
      kill();
    },
  };
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
