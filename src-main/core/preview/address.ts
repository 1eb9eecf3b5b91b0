import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { hostName } from '#shared/grants.ts';

/** The page that `given` means: a URL with or without its scheme, a port, or a path on the page's or the only server. */
export function resolveAddress(given: string, current: string | undefined, ports: number[]): URL {
  const text = given.trim();
  const base = current ?? (ports.length === 1 ? `http://localhost:${ports[0]}` : undefined);
  // `5173`, `:5173/cart`
  const withHost = text.replace(/^:?(?=\d{2,5}($|[/?#]))/, 'localhost:');
  // `localhost:5173`, `app.localhost`, `127.0.0.1`, `[::1]:80` or `example.com/a`, but not `cart.html`
  const lacksScheme =
    /^([\w.-]+:\d+|([\w.-]+\.)?localhost|[\d.]{7,}|\[.*\](:\d+)?|[\w.-]+\.(com|org|net|dev|io))($|[/?#])/i;
  const url = URL.parse(lacksScheme.test(withHost) ? `http://${withHost}` : text, base);
  if (!url) throw new ToolError(`Give the whole address. ${describeServers(ports)}`);
  if (!/^https?:$/.test(url.protocol))
    throw new ToolError('The preview opens no files. Serve the folder over HTTP, and open that server.');
  if (hostName(url.hostname) !== 'localhost')
    throw new ToolError(`The preview opens only servers on this machine, and ${oneLine(url.host, 100)} is not one.`);
  // A server prints the address that it listens at, which a browser cannot go to.
  if (['0.0.0.0', '[::]'].includes(url.hostname)) url.hostname = 'localhost';
  return url;
}

export function describeServers(ports: number[]): string {
  return ports.length > 0
    ? `This session serves ${ports.map((port) => `localhost:${port}`).join(', ')}.`
    : 'This session has no server that is ready. Start one as a background job, or read that job’s output.';
}
