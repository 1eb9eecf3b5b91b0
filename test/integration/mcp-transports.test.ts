// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files write their variables this way.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { mask } from '#core/platform/secrets.ts';
import { everythingOverHttp, everythingServer, filesystemServer, freePort } from '../support/mcp.ts';
import { mcpBench } from '../support/mcp-bench.ts';
import { scratch } from '../support/scratch.ts';

async function remote(transport: 'streamableHttp' | 'sse', port?: number) {
  const server = await everythingOverHttp(transport, port);
  onTestFinished(server.stop);
  return server;
}

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

/** A server without sessions that has one tool, `act`, whose calls `onCall` answers. */
function serveTool(onCall: RequestListener) {
  return serve(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (method === 'tools/call') return onCall(request, response);
    if (id === undefined) return response.writeHead(202).end();
    const hello = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'plain', version: '1' } };
    const result = { initialize: hello, 'tools/list': { tools: [{ name: 'act' }] } }[method as string] ?? {};
    return response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
}

test('server-everything is searched and called over stdio, HTTP, SSE, and SSE behind a bare url', async () => {
  const [http, sse] = await Promise.all([remote('streamableHttp'), remote('sse')]);
  const mcp = mcpBench({
    stdio: everythingServer,
    http: { url: http.url },
    sse: { type: 'sse', url: sse.url },
    bare: { url: sse.url },
  });
  await mcp.catalog.settled();
  for (const server of ['stdio', 'http', 'sse', 'bare']) {
    const found = await mcp.search(`${server} sum of two numbers`);
    expect(found.text).toMatch(new RegExp(`^mcp.${server}.get-sum: .*\narguments: .*"required":\\["a","b"\\]`));
    expect(await mcp.call(`mcp.${server}.get-sum`, { a: 2, b: 40 })).toEqual({
      status: 'ok',
      text: 'The sum of 2 and 40 is 42.',
    });
  }
});

test("server-everything's images, resources and structured results reach the model once each", async () => {
  const mcp = mcpBench({ all: everythingServer });
  const picture = await mcp.call('mcp.all.get-tiny-image');
  const saved = mcp.context.folder.readArtifact(picture.images?.[0]?.artifact ?? '');
  expect(saved?.subarray(1, 4).toString()).toBe('PNG');
  expect(picture.text).toMatch(/\[image\/png, [\d.]+ KB, attached\]/);

  expect((await mcp.call('mcp.all.get-resource-links', { count: 1 })).text).toContain('demo://resource/');
  expect((await mcp.call('mcp.all.get-resource-reference')).text).toContain('This is a plaintext resource');
  const weather = await mcp.call('mcp.all.get-structured-content', { location: 'Chicago' });
  expect(JSON.parse(weather.text)).toHaveProperty('temperature');
  expect((await mcp.call('mcp.all.simulate-research-query', { topic: 'x' })).text).toContain('background task');
});

test('server-filesystem writes and reads, and its own refusal is an error', async () => {
  const folder = scratch();
  const mcp = mcpBench({ files: filesystemServer(folder) });
  const path = join(folder, 'note.txt');
  expect((await mcp.call('mcp.files.write_file', { path, content: 'héllo\n' })).status).toBe('ok');
  expect(readFileSync(path, 'utf8')).toBe('héllo\n');
  expect(await mcp.call('mcp.files.read_text_file', { path })).toEqual({ status: 'ok', text: 'héllo\n' });
  expect(await mcp.call('mcp.files.read_text_file', { path: join(scratch({ other: '' }), 'other') })).toMatchObject({
    status: 'error',
    text: expect.stringContaining('Access denied'),
  });
});

test.each(['streamableHttp', 'sse'] as const)(
  'a %s server that dies mid-call leaves it unknown, and the next call connects again',
  async (transport) => {
    const server = await remote(transport);
    const mcp = mcpBench({ all: { url: server.url } });
    await mcp.catalog.settled();
    const slow = mcp.call('mcp.all.trigger-long-running-operation', { duration: 600, steps: 1 });
    // By the time a later call is answered, the first has arrived.
    await mcp.call('mcp.all.echo', { message: 'one' });
    await mcp.call('mcp.all.echo', { message: 'two' });
    await server.stop();
    expect((await slow).status).toBe('unknown');

    await remote(transport, server.port);
    expect(await mcp.call('mcp.all.echo', { message: 'back' })).toEqual({ status: 'ok', text: 'Echo: back' });
  },
);

test('headers are sent, and a refusal names the remedy without the token', async () => {
  const seen: unknown[] = [];
  const url = await serve((request, response) => {
    seen.push(request.headers.authorization);
    response.writeHead(request.url?.endsWith('echo') ? 500 : 401).end(`bad ${request.headers.authorization}`);
  });
  const headers = { Authorization: 'Bearer ${DOCS}' };
  const mcp = mcpBench(
    { docs: { url, headers }, echo: { url: `${url}/echo`, headers } },
    { env: { DOCS: 'tok-0123456789abcdef' } },
  );
  await mcp.catalog.settled();
  expect(new Set(seen)).toEqual(new Set(['Bearer tok-0123456789abcdef']));
  expect(mcp.status('docs')?.error).toMatch(/HTTP 401.*"headers"/);
  expect(mcp.status('echo')?.error).toContain(mask);
  expect(JSON.stringify(mcp.hub.status(mcp.workspace))).not.toContain('0123456789');
});

test('an address with a wrong path says so', async () => {
  const mcp = mcpBench({ docs: { url: await serve((_request, response) => response.writeHead(404).end()) } });
  await mcp.catalog.settled();
  expect(mcp.status('docs')?.error).toContain('no MCP server at this address');
});

test('a redirect to another origin is not followed, so headers stay with their server', async () => {
  let visits = 0;
  const elsewhere = await serve((_request, response) => response.end(`${++visits}`));
  const url = await serve((_request, response) => response.writeHead(307, { location: elsewhere }).end());
  const mcp = mcpBench({ docs: { url } });
  await mcp.catalog.settled();
  expect([mcp.status('docs')?.state, visits]).toEqual(['failed', 0]);
});

test.each([
  [404, 'error'],
  [429, 'error'],
  [502, 'unknown'],
])('a call answered with HTTP %i is %s, and is sent once', async (code, status) => {
  let calls = 0;
  const mcp = mcpBench({
    web: { url: await serveTool((_request, response) => response.writeHead(code).end(`${++calls}`)) },
  });
  expect((await mcp.call('mcp.web.act')).status).toBe(status);
  expect(calls).toBe(1);
});

test('a server that was down is tried again at the next message', async () => {
  const port = await freePort();
  const mcp = mcpBench({ late: { url: `http://127.0.0.1:${port}/mcp` } });
  await mcp.catalog.settled();
  expect(mcp.status('late')?.error).toContain('ECONNREFUSED');
  expect(mcp.catalog.summary()).toBe('');

  await remote('streamableHttp', port);
  mcp.hub.forWorkspace(mcp.workspace);
  await mcp.until(() => mcp.status('late')?.state === 'ready');
  expect(mcp.catalog.summary()).toContain('late');
});
