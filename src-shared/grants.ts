// Rules that open the sandbox. They are kept with the other rules.

export interface Destination {
  host: string;
  port: number;
}

/** One spelling for each host. Every name of this machine is `localhost`. */
export function hostName(host: string): string {
  const name = host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
  // 127.0.0.1, 0.0.0.0, ::1, ::ffff:7f00:1, app.localhost
  return /^((::ffff:)?127(\.\d+){3}|0\.0\.0\.0|::1?|::ffff:7f\w\w:\w+|(.+\.)?localhost)$/.test(name)
    ? 'localhost'
    : name;
}

/** Takes a `URL` of HTTP or HTTPS. */
export function destinationOf({
  hostname,
  port,
  protocol,
}: Record<'hostname' | 'port' | 'protocol', string>): Destination {
  return { host: hostName(hostname), port: Number(port) || (protocol === 'https:' ? 443 : 80) };
}

/** The narrowest rule that is of use: a web site by its name, and any other service with its port. */
export function hostRule({ host, port }: Destination): string {
  const name = hostName(host);
  const isSite = name !== 'localhost' && (port === 80 || port === 443);
  return `host:${name.includes(':') ? `[${name}]` : name}${isSite ? '' : `:${port}`}`;
}

/** Reads `host:example.com`, `host:localhost:5432` and `host:[fd00::1]:80`. */
function parseHostRule(rule: string): { host: string; port?: number } | undefined {
  const [, host, port] = /^host:([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(rule.trim()) ?? [];
  return host ? { host: hostName(host), port: port ? Number(port) : undefined } : undefined;
}

export function namesHost(rule: string, { host, port }: Destination): boolean {
  const named = parseHostRule(rule);
  return named?.host === hostName(host) && (named.port ?? port) === port;
}

/** Reads `folder:/srv/data`, which commands may then change, and `folder:~/notes:read`. */
export function parseFolderRule(rule: string): { path: string; writable: boolean } | undefined {
  const [, path, readOnly] = /^folder:(~?\/.*?)(:read)?$/s.exec(rule.trim()) ?? [];
  return path ? { path, writable: !readOnly } : undefined;
}

export function isGrant(rule: string): boolean {
  return /^\s*(host|folder):/.test(rule);
}

export function grantFault(rule: string): string | undefined {
  if (parseHostRule(rule) || parseFolderRule(rule)) return undefined;
  return rule.trim().startsWith('host:')
    ? 'names no host. Write host:NAME or host:NAME:PORT.'
    : 'names no folder. Write folder:/FULL/PATH, with :read after it to allow reading only.';
}
