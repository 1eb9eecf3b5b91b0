import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { networkInterfaces } from 'node:os';
import { type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { messageOf } from '#shared/errors.ts';
import { type Destination, hostName, hostRule } from '#shared/grants.ts';
import { proxyFor } from '../platform/http-proxy.ts';
import type { Gateway } from './system.ts';

const loopback = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

/** The proxy through which confined commands reach other hosts. It looks at nothing but where a connection goes. */
export async function startProxy(permit: Gateway['permit']): Promise<Server> {
  async function insist(destination: Destination): Promise<void> {
    if (await permit(destination)) return;
    throw new RequestError(
      `Belay's sandbox refused this connection. It needs the rule ${hostRule(destination)}\n`,
      403,
    );
  }

  async function route({ host, port }: Destination): Promise<PrepareRequestFunctionResult> {
    // Before any lookup, since a name can carry data to a name server.
    await insist({ host, port });
    if (hostName(host) === 'localhost') return { dnsLookup: answering(loopback) };
    const upstreamProxyUrl = await proxyFor(new URL(`${port === 80 ? 'http' : 'https'}://${host}:${port}`));
    if (upstreamProxyUrl) return { upstreamProxyUrl: upstreamProxyUrl.replace(/^socks5:/, 'socks5h:') };
    if (isIP(hostName(host))) return {};
    // Whoever owns a granted name could point it at a service on this machine.
    const addresses = await lookup(host, { all: true });
    for (const { address } of addresses) if (isThisMachine(address)) await insist({ host: address, port });
    return { dnsLookup: answering(addresses) };
  }

  const proxy = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction: ({ hostname, port }) =>
      route({ host: hostname, port }).catch((error) => {
        throw error instanceof RequestError ? error : new RequestError(`${messageOf(error)}\n`, 502);
      }),
  });
  // The user may take any time to answer.
  proxy.server.requestTimeout = 0;
  await proxy.listen();
  return proxy;
}

function isThisMachine(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((entries = []) => entries.map((entry) => entry.address));
  // Link-local addresses count too, since a cloud's machine finds its credentials at one.
  return (
    hostName(address) === 'localhost' ||
    own.includes(address.replace(/^::ffff:/, '')) ||
    /^((::ffff:)?169\.254\.|fe80:)/.test(address)
  );
}

/** A lookup that gives the addresses that were checked, whatever the name says by then. */
function answering(addresses: LookupAddress[]): PrepareRequestFunctionResult['dnsLookup'] {
  const [{ address, family }] = addresses as [LookupAddress];
  const answer: LookupFunction = (_name, { all }, done) =>
    setImmediate(() => (all ? done(null, addresses) : done(null, address, family)));
  return answer as PrepareRequestFunctionResult['dnsLookup'];
}
