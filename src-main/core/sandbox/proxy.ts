import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { messageOf } from '#shared/errors.ts';
import { type Destination, hostName, hostRule } from '#shared/grants.ts';
import { answering, isThisMachine, loopback } from '../platform/addresses.ts';
import { loadAuthoritiesFor } from '../platform/certificates.ts';
import { proxyFor } from '../platform/http-proxy.ts';
import type { Gateway } from './system.ts';

type Lookup = PrepareRequestFunctionResult['dnsLookup'];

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
    if (hostName(host) === 'localhost') return { dnsLookup: answering(loopback) as Lookup };
    const upstreamProxyUrl = await proxyFor(new URL(`${port === 80 ? 'http' : 'https'}://${host}:${port}`));
    await loadAuthoritiesFor(upstreamProxyUrl);
    if (upstreamProxyUrl) return { upstreamProxyUrl: upstreamProxyUrl.replace(/^socks5:/, 'socks5h:') };
    if (isIP(hostName(host))) return {};
    // Whoever owns a granted name could point it at a service on this machine.
    const addresses = await lookup(host, { all: true });
    for (const { address } of addresses) if (isThisMachine(address)) await insist({ host: address, port });
    return { dnsLookup: answering(addresses) as Lookup };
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
