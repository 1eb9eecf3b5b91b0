import type { ServerHttp2Stream } from 'node:http2';
import type { Server } from 'node:net';
import type { Duplex } from 'node:stream';

// A sandbox has a network of its own, with nothing in it but a loopback. The bridge is a small program in there that
// passes connections to and from Belay. It decides nothing, since commands could tamper with it.
//
// It is started from the source text of `bridge` and `splice`, so these two may use nothing else of this file.

/** HTTP/2 carries many connections over one socket, each with its own flow control. There is one for each direction. */
export const bridgeSockets = { inward: 23, outward: 24 };

/** An address and a port, as in `127.0.0.1 3000` or `::1 3000`. */
export type Endpoint = string;

export interface BridgeReport {
  /** The rows of /proc/net/tcp and tcp6 inside. */
  table: string;
  /** Where the bridge itself listens. */
  gates: Endpoint[];
}

export const bridgeSource = `(${bridge})(require('net'), require('http2'), require('fs'), ${splice}, ${JSON.stringify(bridgeSockets)})`;

/** Joins two connections. Each may end its half alone, and one that breaks takes the other along. */
export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.pipe(to);
    from.on('error', () => to.destroy());
    from.on('close', () => (from.readableEnded && from.writableFinished ? to.end() : to.destroy()));
  }
}

function bridge(
  net: typeof import('node:net'),
  http2: typeof import('node:http2'),
  fs: typeof import('node:fs'),
  join: typeof splice,
  sockets: typeof bridgeSockets,
): void {
  // Out of the way of `pkill node` and Ctrl+C.
  process.title = 'belay-bridge';
  for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTSTP']) process.on(signal, () => {});
  const open = (fd: number): Duplex => new net.Socket({ fd }).on('close', () => process.exit());
  const limits = { maxSessionMemory: 1000, settings: { initialWindowSize: 1 << 20 } };
  const belay = http2.connect('http://belay', { ...limits, createConnection: () => open(sockets.outward) });
  belay.on('connect', () => belay.setLocalWindowSize(1 << 24));
  const gates = new Map<Endpoint, Server>();
  const split = (endpoint: Endpoint): { host: string; port: number } => {
    const [host = '', port] = endpoint.split(' ');
    return { host, port: Number(port) };
  };

  function openGate(endpoint: Endpoint): Promise<unknown> {
    const gate = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      join(socket, belay.request({ ':method': 'POST', endpoint }));
    });
    return new Promise((resolve) => {
      // A command has the port, or it is one that only root may take.
      gate.on('error', resolve).listen(split(endpoint), () => resolve(gates.set(endpoint, gate)));
    });
  }

  async function setGates(stream: ServerHttp2Stream): Promise<void> {
    let text = '';
    await new Promise((resolve) => stream.on('data', (piece) => (text += piece)).on('end', resolve));
    const wanted: Endpoint[] = JSON.parse(text);
    for (const [endpoint, gate] of gates) if (!wanted.includes(endpoint) && gates.delete(endpoint)) gate.close();
    await Promise.all(wanted.filter((endpoint) => !gates.has(endpoint)).map(openGate));
    const files = ['/proc/net/tcp', '/proc/net/tcp6'].filter((file) => fs.existsSync(file));
    const table = files.map((file) => fs.readFileSync(file, 'utf8')).join('');
    stream.end(JSON.stringify({ table, gates: [...gates.keys()] }));
  }

  const server = http2.createServer(limits).on('stream', (stream: ServerHttp2Stream, { endpoint }) => {
    stream.respond();
    if (endpoint) join(stream, net.connect({ ...split(String(endpoint)), allowHalfOpen: true, noDelay: true }));
    else void setGates(stream);
  });
  server.emit('connection', open(sockets.inward));
}
