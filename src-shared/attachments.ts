import { BelayError } from './errors.ts';
import { formatBytes } from './format.ts';

// What a message may carry. The composer refuses early, and the core decides.

export const mostAttachments = 20;
export const largestImageBytes = 5_000_000;
const largestTextBytes = 20_000_000;

export function isImage(mime: string): boolean {
  return /^image\/(png|jpeg|gif|webp)$/.test(mime);
}

export function assertAttachmentFits(name: string, mime: string, bytes: number): void {
  const limit = isImage(mime) ? largestImageBytes : largestTextBytes;
  if (bytes <= limit) return;
  throw new BelayError('BadRequest', `${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(limit)}.`);
}
