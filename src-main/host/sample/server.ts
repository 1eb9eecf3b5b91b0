import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { nextReply } from './script.ts';

interface ChatRequest {
  messages: { role: string; content: string; tool_calls?: unknown[] }[];
}

/** Slow enough to watch. */
const pace = { replyMs: 400, wordMs: 15 };

/** Serves the script as an OpenAI-compatible model on loopback, and gives its base URL. */
export async function startScriptedModel(): Promise<string> {
  const server = createServer((request, response) =>
    play(request, response).catch(() => response.writeHead(400).end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

async function play(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { messages } = (await json(request)) as ChatRequest;
  const { text, calls } = nextReply(
    messages.filter(({ role }) => role === 'tool').map(({ content }) => content),
    messages.some(({ role, tool_calls }) => role === 'assistant' && !tool_calls?.length),
  );
  const send = (delta: object, finish_reason: string | null = null): boolean =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  await pause(pace.replyMs);
  for (const word of text.split(/(?<= )/)) {
    send({ content: word });
    await pause(pace.wordMs);
  }
  for (const [index, call] of calls.entries()) {
    const called = { name: call.name, arguments: JSON.stringify(call.arguments) };
    send({ tool_calls: [{ index, id: randomUUID(), type: 'function', function: called }] });
  }
  send({}, calls.length > 0 ? 'tool_calls' : 'stop');
  response.end('data: [DONE]\n\n');
}
