import { getProxyForUrl } from 'proxy-from-env';
import { BelayError } from '#shared/errors.ts';

/** Answers as a proxy script does: `PROXY cache.example:3128; DIRECT`. */
type SystemProxy = (url: string) => Promise<string>;

const schemes: Record<string, string> = { PROXY: 'http', HTTPS: 'https', SOCKS: 'socks5', SOCKS5: 'socks5' };

let systemProxy: SystemProxy | undefined;

/** Only Electron can read the system's settings, so the app hands in a way to ask it. */
export function setSystemProxy(resolve: SystemProxy | undefined): void {
  systemProxy = resolve;
}

/** The address of the proxy for `url`, or '' for none. Variables, where any is set, outrank the system's settings. */
export async function proxyFor(url: URL): Promise<string> {
  if (isLocal(url)) return '';
  const hasVariables = Object.entries(process.env).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name));
  if (systemProxy && !hasVariables) {
    const [kind = '', host] = (await systemProxy(url.origin)).split(/[\s;]+/);
    return schemes[kind] ? `${schemes[kind]}://${host}` : '';
  }
  // Names are always resolved by the proxy, which is what the "h" asks for.
  const proxy = getProxyForUrl(url.href).replace(/^socks5h:/, 'socks5:');
  if (!proxy || /^(https?|socks5):$/.test(URL.parse(proxy)?.protocol ?? '')) return proxy;
  throw new BelayError(
    'BadConfig',
    'Only an http://, https:// or socks5:// proxy can be used. Correct HTTPS_PROXY or ALL_PROXY.',
  );
}

/** On this machine or a private network. */
export function isLocal({ hostname }: URL): boolean {
  // 127.0.0.1, 10.1.2.3, 192.168.1.5, 172.16.0.9, and Tailscale's 100.64.0.1
  const privateV4 =
    /^(127\.\d+|10\.\d+|0\.0|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d+\.\d+$/;
  // [::1], [fd00::1], [fe80::1]
  const privateV6 = /^\[(::1\]|f[cd][\da-f]{2}:|fe80:)/;
  // localhost, gpu-box, gpu-box.local
  const privateName = /^[\w-]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/;
  return [privateV4, privateV6, privateName].some((pattern) => pattern.test(hostname));
}
