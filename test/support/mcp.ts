import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Oddities, OddTool } from './mcp-server.ts';
import { scratch } from './scratch.ts';

const fromHere = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const published = (name: string) => fromHere(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`);

// Entries for an `mcp.json`, each of a real server.

export const everythingServer = { command: process.execPath, args: [published('server-everything'), 'stdio'] };

export function filesystemServer(...folders: string[]) {
  return { command: process.execPath, args: [published('server-filesystem'), ...folders] };
}

export const trackerServer = { command: process.execPath, args: [fromHere('tracker-server.ts')] };

/** For `BROWSER`. */
export const browserCommand = `"${process.execPath}" "${fromHere('browser.ts')}"`;

/** server-everything behind a port of this machine. */
export async function everythingOverHttp(transport: 'streamableHttp' | 'sse', wantedPort?: number) {
  const port = wantedPort ?? (await freePort());
  const child = spawn(process.execPath, [published('server-everything'), transport], {
    env: { PORT: `${port}` },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  await new Promise((listening, failed) => {
    child.stderr.on('data', (piece) => `${piece}`.includes(`port ${port}`) && listening(undefined));
    child.once('exit', failed);
  });
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  return { url: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}`, port, stop };
}

export function oddServer(oddities: Oddities) {
  const folder = scratch({ 'spec.json': JSON.stringify(oddities), 'seen.jsonl': '' });
  const seen = () =>
    readFileSync(join(folder, 'seen.jsonl'), 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    entry: { command: process.execPath, args: [fromHere('mcp-server.ts'), join(folder, 'spec.json')] },
    /** The parameters of each message with this method that it has received. */
    received: (method: string) => seen().flatMap((message) => (message.method === method ? [message.params] : [])),
    /** Every process that it has ever been or started. */
    pids: (): number[] => seen().flatMap(({ pid }) => pid ?? []),
    openGate: () => writeFileSync(join(folder, 'go'), ''),
  };
}

/** Tools with long descriptions that are much alike. One of them, `refund_invoice`, takes `invoice_id`. */
export function manyTools(amount: number): OddTool[] {
  const verbs =
    'list get create update delete archive export import merge refund approve assign tag copy lock rank'.split(' ');
  const nouns =
    'ticket user team invoice order report page event label project alert badge coupon device folder goal'.split(' ');
  const pairs = verbs.flatMap((verb) => nouns.map((noun) => [verb, noun]));
  return pairs.slice(0, amount).map(([verb, noun]) => ({
    name: `${verb}_${noun}`,
    description: `Use this to ${verb} one ${noun}. ${'It works on the records of the account, such as an order, an invoice or a report. '.repeat(20)}`,
    inputSchema: { type: 'object', properties: { [`${noun}_id`]: { type: 'string' } }, required: [`${noun}_id`] },
  }));
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
