import { createHash } from 'node:crypto';

/** What a signature vouches for. Like a real one, it holds the reasoning and grows with it. */
export interface Signed {
  model: string;
  text: string;
  /** For Claude: digests of the prompt before the block, and of the signature before this one. */
  prefix?: string;
  previous?: string;
}

export const digest = (value: unknown) => createHash('sha1').update(JSON.stringify(value)).digest('hex');

/** Nothing is remembered, so a signature from one stand-in is good at the next. */
export function sign(signed: Signed) {
  const payload = JSON.stringify(signed);
  return Buffer.from(digest(payload) + payload).toString('base64');
}

/** Nothing when the signature is missing, was changed, or is not that of `model`. */
export function verify(signature: string | undefined, model?: string): Signed | undefined {
  const opened = Buffer.from(signature ?? '', 'base64').toString();
  const payload = opened.slice(40);
  const signed = opened.startsWith(digest(payload)) ? JSON.parse(payload) : undefined;
  return signed && sign(signed) === signature && signed.model === (model ?? signed.model) ? signed : undefined;
}
