import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { causeOf, messageOf, ToolError } from '#shared/errors.ts';
import { clip } from '#shared/format.ts';
import { type Destination, destinationOf, hostName, hostRule } from '#shared/grants.ts';
import { untilAborted } from '../platform/abort.ts';
import { answering, isLocal, isPrivateAddress, isThisMachine, loopback } from '../platform/addresses.ts';
import { httpFetch } from '../platform/http.ts';
import { proxyFor } from '../platform/http-proxy.ts';
import type { Secrets } from '../platform/secrets.ts';
import { webAddress } from './address.ts';
import { type Body, readBody } from './body.ts';

export interface DownloadOptions {
  /** Why the session may not connect there, if it may not. It can wait for the user. */
  refusal(destination: Destination, url: URL): Promise<string | undefined>;
  hasRuleFor(destination: Destination): boolean;
  secrets: Secrets;
  signal: AbortSignal;
  /** For each address in a chain of redirects. Waiting for the user does not count. */
  timeoutMs?: number;
}

export interface Download extends Body {
  /** Where the redirects ended. */
  url: URL;
  status: number;
}

const maxRedirects = 10;
const redirectStatuses = [301, 302, 303, 307, 308];
const headers = {
  accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
  'accept-encoding': 'gzip, br',
};

/** Gets `start` and follows its redirects. Each address is judged as if it had been asked for. */
export async function download(start: URL, options: DownloadOptions): Promise<Download> {
  const visited: string[] = [];
  for (let url = start; visited.length <= maxRedirects; ) {
    if (visited.includes(url.href))
      throw new ToolError(`${start} redirects in a loop. The site may need cookies or a sign-in, which fetch lacks.`);
    visited.push(url.href);
    try {
      const answer = await get(url, options);
      if (!('location' in answer)) return answer;
      url = webAddress(answer.location, options.secrets, url);
    } catch (error) {
      if (url === start || !(error instanceof ToolError)) throw error;
      throw new ToolError(`${start} redirects to ${clip(options.secrets.redact(url.href), 500)}. ${error.message}`);
    }
  }
  throw new ToolError(`${start} redirects more than ${maxRedirects} times.`);
}

async function get(url: URL, options: DownloadOptions): Promise<Download | { location: string }> {
  const { timeoutMs = 30_000 } = options;
  const insist = async (destination: Destination): Promise<void> => {
    const refusal = await untilAborted(options.refusal(destination, url), options.signal);
    options.signal.throwIfAborted();
    if (refusal) throw new ToolError(`Not fetched. ${refusal}`);
  };
  const destination = destinationOf(url);
  // Before any lookup, since a name can carry data to a name server.
  await insist(destination);
  const addresses = await timed(url, timeoutMs, options.signal, (signal) => addressesOf(url, signal));
  if (isName(url) && !isLocal(url)) refusePrivate(destination, addresses, options);
  // Anyone on the network can answer for a name such as `printer.local`.
  if (isName(url))
    for (const { address } of addresses) if (isThisMachine(address)) await insist({ ...destination, host: address });

  return timed(url, timeoutMs, options.signal, async (signal) => {
    const response = await httpFetch(url, { headers, signal, lookup: answering(addresses) });
    const { status } = response;
    const location = redirectStatuses.includes(status) && response.headers.get('location');
    // A header's bytes arrive as Latin-1, and servers send UTF-8 in this one.
    if (location) return { location: Buffer.from(location, 'latin1').toString() };
    return { url, status, ...(await readBody(response)) };
  });
}

/** Where to connect. With a proxy it may be empty, since the proxy looks the name up for itself. */
async function addressesOf(url: URL, signal: AbortSignal): Promise<LookupAddress[]> {
  if (!isName(url)) return loopback;
  const found = lookup(url.hostname, { all: true }).catch(async (error) => {
    if (await proxyFor(url)) return [];
    throw error;
  });
  const addresses = (await untilAborted(found, signal)) ?? [];
  signal.throwIfAborted();
  return addresses;
}

/** Whoever owns a public name could aim it at the user's network, so an intranet's address needs a rule of its own. */
function refusePrivate({ host, port }: Destination, addresses: LookupAddress[], { hasRuleFor }: DownloadOptions): void {
  const inside = addresses.flatMap(({ address }) => (isPrivateAddress(address) ? { host: address, port } : []));
  const isOwn = (place: Destination): boolean => isThisMachine(place.host);
  const barred = inside.filter((place) => isOwn(place) || !hasRuleFor(place));
  if (barred.length === 0) return;
  const remedy = barred.some(isOwn)
    ? ''
    : ` If it is their intranet, they can allow ${barred.map(hostRule).join(' and ')}`;
  throw new ToolError(
    `Not fetched. ${host} is a public name, but it leads to the private address ${barred[0]?.host}. Tell the user.${remedy}`,
  );
}

/** False for an IP address and for `localhost`, which need no lookup. */
function isName({ hostname }: URL): boolean {
  const name = hostName(hostname);
  return name !== 'localhost' && !isIP(name);
}

/** Runs `work` under the time limit, closes what it leaves open, and puts a failure of the network into words. */
async function timed<Result>(
  { host }: URL,
  timeoutMs: number,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), timeoutMs);
  try {
    return await work(AbortSignal.any([stop, ending.signal]));
  } catch (error) {
    stop.throwIfAborted();
    if (error instanceof ToolError) throw error;
    if (ending.signal.aborted) throw new ToolError(`${host} did not finish its answer within ${timeoutMs / 1000} s.`);
    throw new ToolError(`Fetching from ${host} failed: ${messageOf(causeOf(error))}`);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}
