import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** A web site on this machine, by path. A string is a page of HTML. `hits` has each path that was asked for. */
export async function startSite(pages: Record<string, string | RequestListener>) {
  const hits: string[] = [];
  const server = createServer((request, response) => {
    hits.push(request.url ?? '');
    const page = pages[request.url?.split('?')[0] ?? ''];
    if (typeof page === 'function') return page(request, response);
    response.writeHead(page ? 200 : 404, { 'content-type': 'text/html' }).end(page ?? '<h1>No such page</h1>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { hits, port, url: `http://127.0.0.1:${port}`, rule: `host:localhost:${port}` };
}

export const serve =
  (type: string, body: string | Uint8Array, headers = {}): RequestListener =>
  (_request, response) =>
    response.writeHead(200, { 'content-type': type, ...headers }).end(body);

export const redirect =
  (location: string): RequestListener =>
  (_request, response) =>
    response.writeHead(302, { location }).end();
