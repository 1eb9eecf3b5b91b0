import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import sniffEncoding from 'html-encoding-sniffer';
import { ToolError } from '#shared/errors.ts';
import { pdfText } from '../platform/pdf.ts';
import type { Download } from './download.ts';

/** What was downloaded as text for a model: HTML as Markdown, a PDF's text, and anything else as it is. */
export async function pageText(page: Download, stop: AbortSignal, timeoutMs = 60_000): Promise<string> {
  const timeUp = AbortSignal.timeout(timeoutMs);
  try {
    return await convert(page, AbortSignal.any([stop, timeUp]));
  } catch (error) {
    if (timeUp.aborted)
      throw new ToolError(`It took more than ${timeoutMs / 1000} s to read. Look for a smaller page.`);
    if (error instanceof RangeError || (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY')
      throw new ToolError('This page is too large or too deeply nested to read. Look for a smaller one.');
    throw error;
  }
}

async function convert({ kind, bytes, charset, url }: Download, signal: AbortSignal): Promise<string> {
  if (kind === 'pdf') return pdfText(url.href, bytes, signal);
  // `xml` keeps a `<meta charset>` in source code from being taken for the file's own.
  const hints = { transportLayerEncodingLabel: charset, defaultEncoding: 'utf-8', xml: kind !== 'html' };
  const text = legacyHookDecode(bytes, sniffEncoding(bytes, hints));
  return kind === 'html' ? (await import('./markdown-thread.ts')).markdownInThread(text, url, signal) : text;
}
