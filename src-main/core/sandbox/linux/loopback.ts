import type { ChildProcess } from 'node:child_process';
import * as http2 from 'node:http2';
import { connect, createServer, type Server } from 'node:net';
import type { Duplex } from 'node:stream';
import { hostName } from '#shared/grants.ts';
import { linuxSocketTable } from '../../platform/processes/listeners.ts';
import type { Gateway } from '../system.ts';
import { type BridgeReport, bridgeSockets, type Endpoint, splice } from './bridge.ts';

/** Above the ports that Linux hands out by itself. */
export const proxyPortInside = 61080;
const proxyEndpoint = `127.0.0.1 ${proxyPortInside}`;
const pollMs = 500;
/** A command can stop the bridge, and must not hold Belay up by that. */
const answerMs = 20_000;
const maxRelays = 200;
const limits = { maxSessionMemory: 1000, settings: { initialWindowSize: 1 << 20 } };

/**
 * Makes one sandbox's loopback and the machine's look like one. A server inside gets a relay outside, at the same port.
 * A service outside gets a gate inside, which lets a connection through once it is permitted.
 */
export class Loopback {
  readonly #gateway: Gateway;
  readonly #bridge: http2.ClientHttp2Session;
  readonly #relays = new Map<Endpoint, Server>();
  readonly #timer = setInterval(() => this.#syncing ?? Promise.allSettled([this.sync()]), pollMs).unref();
  #syncing: Promise<void> | undefined;

  constructor(child: ChildProcess, gateway: Gateway, onEnd: () => void) {
    this.#gateway = gateway;
    const socket = (fd: number): Duplex => (child.stdio as unknown[])[fd] as Duplex;
    const [inward, outward] = [socket(bridgeSockets.inward), socket(bridgeSockets.outward)];
    const end = (): void => {
      clearInterval(this.#timer);
      for (const relay of this.#relays.values()) relay.close();
      this.#relays.clear();
      this.#bridge.destroy();
      outward.destroy();
      onEnd();
    };
    this.#bridge = http2.connect('http://bridge', { ...limits, createConnection: () => inward });
    this.#bridge.on('connect', () => this.#bridge.setLocalWindowSize(1 << 24));
    this.#bridge.on('error', () => this.#bridge.destroy()).once('close', end);
    const server = http2.createServer(limits).on('stream', (stream: http2.ServerHttp2Stream, { endpoint }) => {
      stream.on('error', () => stream.destroy());
      this.#pass(stream, String(endpoint)).catch(() => stream.destroy());
    });
    server.emit('connection', outward);
  }

  get ports(): number[] {
    return [...this.#relays.keys()].map((endpoint) => split(endpoint).port);
  }

  /** Nothing announces a new listener, so both sides have to be looked at. */
  sync(): Promise<void> {
    const syncing = Promise.allSettled([this.#syncing]).then(() => this.#compare());
    this.#syncing = syncing;
    return syncing.finally(() => {
      if (this.#syncing === syncing) this.#syncing = undefined;
    });
  }

  async #compare(): Promise<void> {
    const services = listenersIn(await linuxSocketTable()).filter((endpoint) => !this.#relays.has(endpoint));
    const { table, gates } = await this.#setGates([proxyEndpoint, ...services]);
    const servers = listenersIn(table).filter((endpoint) => !gates.includes(endpoint));
    for (const [endpoint, relay] of this.#relays) {
      if (!servers.includes(endpoint) && this.#relays.delete(endpoint)) relay.close();
    }
    const added = servers.slice(0, maxRelays).filter((endpoint) => !this.#relays.has(endpoint));
    await Promise.all(added.map((endpoint) => this.#openRelay(endpoint)));
  }

  async #setGates(endpoints: Endpoint[]): Promise<BridgeReport> {
    const stream = this.#bridge.request({ ':method': 'POST' }).end(JSON.stringify([...new Set(endpoints)]));
    stream.setTimeout(answerMs, () => this.#bridge.destroy());
    let text = '';
    for await (const piece of stream) text += piece;
    return JSON.parse(text);
  }

  #openRelay(endpoint: Endpoint): Promise<unknown> {
    const relay = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      if (this.#bridge.destroyed || this.#bridge.closed) socket.destroy();
      else splice(socket, this.#bridge.request({ ':method': 'POST', endpoint }));
    });
    return new Promise((resolve) => {
      // If something outside has the port, the next look tries again.
      relay.on('error', resolve).listen(split(endpoint), () => {
        resolve(this.#bridge.destroyed ? relay.close() : this.#relays.set(endpoint, relay));
      });
    });
  }

  async #pass(stream: http2.ServerHttp2Stream, endpoint: Endpoint): Promise<void> {
    const isProxy = endpoint === proxyEndpoint;
    const { host, port } = isProxy ? { host: '127.0.0.1', port: await this.#gateway.proxyPort() } : split(endpoint);
    if (!isProxy && !(hostName(host) === 'localhost' && (await this.#gateway.permit({ host, port })))) {
      stream.destroy();
      return;
    }
    stream.respond();
    splice(stream, connect({ host, port, allowHalfOpen: true, noDelay: true }));
  }
}

function split(endpoint: Endpoint): { host: string; port: number } {
  const [host = '', port] = endpoint.split(' ');
  return { host, port: Number(port) };
}

/** The loopback endpoints at which a table of /proc/net has something listening. */
function listenersIn(table: string): Endpoint[] {
  // `0: 0100007F:0BB8 00000000:0000 0A` is 127.0.0.1:3000, listening.
  const rows = [...table.matchAll(/^\s*\d+: (\w+):(\w{4}) \w+:\w+ 0A /gm)];
  const endpoints = rows.flatMap(([, address = '', port = '']) =>
    loopbackAddresses(address).map((host) => `${host} ${Number.parseInt(port, 16)}`),
  );
  return [...new Set(endpoints)];
}

function loopbackAddresses(hex: string): string[] {
  if (/^0{32}$/.test(hex)) return ['127.0.0.1', '::1'];
  if (/^0{24}01000000$/.test(hex)) return ['::1'];
  // IPv4, perhaps written as IPv6, with its last byte first
  const v4 = /^(?:0{16}FFFF0000)?(\w{6}7F|0{8})$/.exec(hex)?.[1];
  if (!v4) return [];
  return [v4 === '00000000' ? '127.0.0.1' : [...Buffer.from(v4, 'hex')].reverse().join('.')];
}
