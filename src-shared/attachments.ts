import { BelayError } from './errors.ts';
import { formatBytes } from './format.ts';

// What a message may carry. The composer refuses early, and the core decides.

export const maxAttachments = 20;
export const maxImageBytes = 5_000_000;
export const maxTextBytes = 20_000_000;

export function isImage(mime: string): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(mime);
}

export function isPdf(mime: string): boolean {
  return mime === 'application/pdf';
}

export function assertAttachmentFits(name: string, mime: string, bytes: number): void {
  const limit = isImage(mime) ? maxImageBytes : maxTextBytes;
  if (bytes <= limit) return;
  throw new BelayError('BadRequest', `${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(limit)}.`);
}
