import { getProxyForUrl } from 'proxy-from-env';
import { BelayError } from '#shared/errors.ts';
import { isLocal } from './addresses.ts';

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
