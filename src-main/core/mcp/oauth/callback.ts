import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { BelayError, hasCode } from '#shared/errors.ts';

/** The address on this machine to which the browser comes back after a sign-in. */
export interface Callback {
  url: string;
  /** A visit without it is not the answer to this sign-in, and is turned away. */
  state: string;
  /** The query of the visit. */
  arrived: Promise<URLSearchParams>;
  /** Shows the text in the browser, and stops listening. */
  close(text: string): void;
}

/** `registered` is the address that a registered client must use. Otherwise any free port is taken. */
export async function listenForCallback(registered: string | undefined): Promise<Callback> {
  const url = new URL(registered ?? 'http://127.0.0.1:0/callback');
  const state = randomBytes(24).toString('base64url');
  // Plain text, because part of it may come from the authorization server.
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    'x-content-type-options': 'nosniff',
    connection: 'close',
  };
  let show = (_text: string): void => {};
  const shown = new Promise<string>((resolve) => (show = resolve));
  const server = createServer();
  const arrived = new Promise<URLSearchParams>((resolve) => {
    server.on('request', async (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      if (query.get('state') !== state) {
        response.writeHead(400, headers).end('This is not the sign-in that Belay is waiting for.');
        return;
      }
      resolve(query);
      const text = await shown;
      response.writeHead(200, headers).end(text);
    });
  });
  // A browser keeps spare connections open, which must not keep a command from ending.
  server.on('connection', (socket) => socket.unref());
  try {
    await once(server.listen(Number(url.port || 80), url.hostname === '[::1]' ? '::1' : '127.0.0.1'), 'listening');
  } catch (error) {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    throw new BelayError('Unavailable', `The sign-in comes back to ${url.host}, and that port is not free.`);
  }
  url.port = String((server.address() as AddressInfo).port);
  return {
    url: registered ?? url.href,
    state,
    arrived,
    close(text): void {
      show(text);
      server.close();
    },
  };
}
