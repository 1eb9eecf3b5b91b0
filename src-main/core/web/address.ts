import { unescape as percentDecode } from 'node:querystring';
import { ToolError } from '#shared/errors.ts';
import { clip } from '#shared/format.ts';
import { isLocal } from '../platform/addresses.ts';
import type { Secrets } from '../platform/secrets.ts';

/** An address that may be sent, without its fragment. `base` is the page that redirects to it. */
export function webAddress(text: string, secrets: Secrets, base?: URL): URL {
  const subject = base ? 'The address that it redirects to' : 'The address';
  const url = URL.parse(base ? text : withScheme(text.trim()), base?.href);
  // Parsing drops line breaks and changes the case of a host, which could make a secret or hide one.
  if ([text, url?.href ?? ''].some((form) => holdsSecret(form, secrets)))
    throw new ToolError(`Not fetched. ${subject} holds a secret, so it is never sent.`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new ToolError(`${subject}, ${clip(text, 200)}, is not an http:// or https:// URL. For a file, use read.`);
  if (url.username || url.password)
    throw new ToolError(`Not fetched. ${subject} holds a user name or a password, and fetch does not sign in.`);
  url.hash = '';
  return url;
}

/** Completes `docs.rs/serde` and `localhost:5173`. A bare `README.md` is more likely a file. */
function withScheme(text: string): string {
  const url = /^([\w-]+(\.[\w-]+)+\/|[\w.-]+:\d+(\/|$))/.test(text) && URL.parse(`http://${text}`);
  return url ? `${isLocal(url) ? 'http' : 'https'}://${text}` : text;
}

/** Also in percent-encoded form, however often it was encoded, and with `+` for a space. */
function holdsSecret(text: string, secrets: Secrets): boolean {
  if ([text, percentDecode(text.replaceAll('+', ' '))].some((form) => secrets.redact(form) !== form)) return true;
  const decoded = percentDecode(text);
  return decoded !== text && holdsSecret(decoded, secrets);
}
