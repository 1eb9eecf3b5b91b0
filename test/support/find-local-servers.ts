import assert from 'node:assert';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { findServers, usualLocalServers } from '#core/models/setup/probe.ts';

// Has Belay look for local servers, first with none and then with these, and prints what happened.

const [machinesNetwork] = process.argv.slice(2);
assert(machinesNetwork && readlinkSync('/proc/self/ns/net') !== machinesNetwork, 'It needs a network of its own.');

const list = (...ids: string[]) => JSON.stringify({ data: ids.map((id) => ({ id })) });
const answers = {
  11434: list('nomic-embed-text', 'qwen3:latest'),
  // It never answers.
  1234: undefined,
  8080: '<!doctype html><title>A shop</title>',
  8000: list('devstral'),
};

const before = await findServers(usualLocalServers());
const requests: object[] = [];
for (const [port, answer] of Object.entries(answers)) {
  const server = createServer(({ method, url, headers }, response) => {
    requests.push({ method, url, hasKey: JSON.stringify(headers).includes(process.env.LLM_API_KEY as string) });
    if (answer) response.end(answer);
  });
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
}
const found = await findServers(usualLocalServers());
process.stdout.write(JSON.stringify({ before, found, requests }), () => process.exit());
