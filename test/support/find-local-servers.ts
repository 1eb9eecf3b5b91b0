import assert from 'node:assert';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { App } from './app.ts';
import { GENERATOR_KEY } from './stand-in/index.ts';

// Has the app look for local servers, first with none and then with these, and prints what happened.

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

const app = await App.launch();
await app.command('settings.open');
const dialog = app.page.getByRole('dialog', { name: 'Settings' });
await dialog.getByLabel('API key').fill(GENERATOR_KEY);
async function find(outcome: RegExp) {
  await dialog.getByRole('button', { name: 'Find a local server' }).click();
  return dialog.getByText(outcome).innerText();
}

const before = await find(/^No model server/);
const requests: object[] = [];
for (const [port, answer] of Object.entries(answers)) {
  const server = createServer(({ method, url, headers }, response) => {
    requests.push({ method, url, hasKey: JSON.stringify(headers).includes(GENERATOR_KEY) });
    if (answer) response.end(answer);
  });
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
}
const found = await find(/^Found/);
const address = await dialog.getByLabel('Address').inputValue();
const key = await dialog.getByLabel('API key').inputValue();
const models = await dialog.getByRole('button', { name: /qwen3|nomic/ }).allInnerTexts();
await app.close();
process.stdout.write(JSON.stringify({ before, found, address, key, models, requests }), () => process.exit());
