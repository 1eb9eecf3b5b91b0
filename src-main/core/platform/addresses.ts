import type { LookupAddress } from 'node:dns';
import { BlockList, isIP, isIPv6, type LookupFunction } from 'node:net';
import { networkInterfaces } from 'node:os';
import { hostName } from '#shared/grants.ts';

export const loopback: LookupAddress[] = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

// 198.18.0.0/15 is left out, because some VPN clients answer every public name with an address from it.
const privateV4 = {
  '0.0.0.0': 8,
  '10.0.0.0': 8,
  '100.64.0.0': 10,
  '127.0.0.0': 8,
  '169.254.0.0': 16,
  '172.16.0.0': 12,
  '192.0.0.0': 24,
  '192.168.0.0': 16,
  '224.0.0.0': 3,
};
const privateV6 = { '::': 96, '64:ff9b:1::': 48, 'fc00::': 7, 'fe80::': 9, 'ff00::': 8 };

const privateRanges = new BlockList();
for (const [start, bits] of Object.entries(privateV6)) privateRanges.addSubnet(start, bits, 'ipv6');
for (const [start, bits] of Object.entries(privateV4)) {
  privateRanges.addSubnet(start, bits);
  // The same range through a NAT64 gateway, as in 64:ff9b::10.0.0.1
  privateRanges.addSubnet(`64:ff9b::${start}`, 96 + bits, 'ipv6');
}

/** Whether an IP address is this machine's or a private network's. */
export function isPrivateAddress(address: string): boolean {
  return isThisMachine(address) || isInPrivateRange(address);
}

/** On this machine or a private network, by the look of it. It asks no name server. */
export function isLocal({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  // localhost, gpu-box, gpu-box.local
  return isIP(host)
    ? isInPrivateRange(host)
    : /^[\w-]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/.test(host);
}

/** Whether a URL is plainly that of a host on the internet. */
export function isPublicAddress(address: string): boolean {
  const url = URL.parse(address);
  if (!url || isLocal(url) || isThisMachine(url.hostname)) return false;
  return /^[\w-]+(\.[\w-]+)+$/.test(url.hostname) && !/\.(home|test)$/.test(url.hostname);
}

function isInPrivateRange(address: string): boolean {
  return privateRanges.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

export function isThisMachine(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((entries = []) => entries.map((entry) => entry.address));
  // Link-local addresses count too, since a cloud's machine finds its credentials at one.
  return (
    hostName(address) === 'localhost' ||
    own.includes(address.replace(/^::ffff:/, '')) ||
    /^((::ffff:)?169\.254\.|fe80:)/.test(address)
  );
}

/** A lookup that gives the addresses that were checked, whatever the name says by then. */
export function answering(addresses: LookupAddress[]): LookupFunction {
  const [first] = addresses;
  return (_name, { all }, done) =>
    setImmediate(() => (all || !first ? done(null, addresses) : done(null, first.address, first.family)));
}
