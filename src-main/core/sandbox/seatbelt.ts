import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname } from 'node:path';
import { macListeners } from '../platform/processes/listeners.ts';
import { processTable } from '../platform/processes/process-table.ts';
import type { Wrapper } from '../shell/place.ts';
import { hide, type Mount, mountAt, read, write } from './mounts.ts';
import type { Gateway, SystemSandbox } from './system.ts';

/** The line of the library's profile that opens the loopback. A later line overrules it. */
const allowLoopback = '(allow network-outbound (remote ip "localhost:*"))';

/**
 * Bash 3.2 keeps a here-document in `/var/tmp` whatever TMPDIR says, and in the current folder if it may not write there.
 * The shell is given each command that way, so in a read-only session none would run.
 */
const allowHereDocuments = [
  '(allow file-write-data (literal "/private/var/tmp"))',
  '(allow file-write* (regex #"^/private/var/tmp/sh-thd-[0-9]+$"))',
];

/**
 * The sandbox on macOS. It shares the machine's loopback, so its own servers need no relay, and the services that are
 * running when it starts are closed to it port by port.
 */
export class Seatbelt implements SystemSandbox {
  readonly mounts = [read('/'), ...['/Users', '/Volumes', '/private/tmp', realpathSync(tmpdir())].map(hide)];
  readonly temporary: Mount;
  readonly #gateway: Gateway;
  #closedPorts: number[] = [];

  constructor(temporary: string, gateway: Gateway) {
    this.temporary = write(temporary);
    this.#gateway = gateway;
  }

  proxyPort(): Promise<number> {
    return this.#gateway.proxyPort();
  }

  /** A port that has been granted since needs a new profile. */
  revision(): string {
    return this.#closedPorts.filter((port) => this.#isGranted(port)).join();
  }

  async ports(): Promise<number[]> {
    return (await this.#listeners()).flatMap(({ port, isOwn }) => (isOwn ? port : []));
  }

  async wrap(mounts: Mount[]): Promise<Wrapper> {
    const proxy = await this.proxyPort();
    const services = (await this.#listeners()).flatMap(({ port, isOwn }) => (isOwn || port === proxy ? [] : port));
    const closed = [...new Set(services)].filter((port) => !this.#isGranted(port));
    this.#closedPorts = [...new Set([...this.#closedPorts, ...closed])];
    const confined = await seatbeltCommand(mounts, this.temporary.path, closed);
    return {
      // The library sets a TMPDIR of its own.
      words: [
        '/bin/bash',
        '--norc',
        '-c',
        `exec ${confined} bash "$@"`,
        'bash',
        '/usr/bin/env',
        `TMPDIR=${this.temporary.path}`,
      ],
      variables: { BELAY_CONFINED: basename(this.temporary.path) },
    };
  }

  #isGranted(port: number): boolean {
    return this.#gateway.isGranted({ host: 'localhost', port });
  }

  async #listeners(): Promise<{ port: number; isOwn: boolean }[]> {
    const marker = `BELAY_CONFINED=${basename(this.temporary.path)}`;
    const own = (await processTable()).filter((row) => row.hasMarker(marker)).map(({ pid }) => pid);
    return (await macListeners()).map(({ pid, port }) => ({ port, isOwn: own.includes(pid) }));
  }
}

/** A shell command that runs its arguments under the profile for these mounts. */
export async function seatbeltCommand(mounts: Mount[], temporary: string, closedPorts: number[]): Promise<string> {
  // The library's manager would start proxies of its own, and keep one set of rules for all sessions.
  const { wrapCommandWithSandboxMacOS } = await import(
    '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js'
  );
  const paths = (holds: (mount: Mount) => boolean): string[] =>
    mounts.filter(holds).map((mount) => mount.source ?? mount.path);
  const writable = paths(({ access }) => access === 'write');
  const isInWritable = (path: string): boolean => mountAt(mounts, dirname(path))?.access === 'write';
  const command = wrapCommandWithSandboxMacOS({
    command: 'exec "$@"',
    binShell: '/bin/bash',
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowUnixSockets: [temporary],
    allowPty: true,
    readConfig: {
      denyOnly: [],
      literalDenyOnly: paths(({ access }) => access === 'hide'),
      literalAllowWithinDeny: paths(({ access, path }) => access !== 'hide' && path !== '/'),
    },
    writeConfig: {
      allowOnly: ['/dev/null', '/dev/tty', '/dev/fd', '/dev/stdout', '/dev/stderr', '/dev/dtracehelper'],
      literalAllowOnly: writable,
      denyWithinAllow: [],
      literalDenyWithinAllow: paths(({ access, path }) => access !== 'write' && isInWritable(path)),
    },
  });
  if (!command.includes(allowLoopback)) throw new Error('The Seatbelt profile is not of the expected form.');

  const denials = closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return command.replace(allowLoopback, () => [allowLoopback, ...denials, ...allowHereDocuments].join('\n'));
}
