import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import sniffEncoding from 'html-encoding-sniffer';
import { ToolError } from '#shared/errors.ts';
import { pdfText } from '../platform/pdf.ts';
import type { Download } from './download.ts';

const pdfTimeoutMs = 60_000;

/** What was downloaded as text for a model: HTML as Markdown, a PDF's text, and anything else as it is. */
export async function pageText({ kind, bytes, charset, url }: Download, signal: AbortSignal): Promise<string> {
  if (kind === 'pdf') {
    const timeUp = AbortSignal.timeout(pdfTimeoutMs);
    return pdfText(url.href, bytes, AbortSignal.any([signal, timeUp])).catch((error) => {
      throw timeUp.aborted ? new ToolError(`This PDF took more than ${pdfTimeoutMs / 1000} s to read.`) : error;
    });
  }
  // `xml` keeps a `<meta charset>` in source code from being taken for the file's own.
  const hints = { transportLayerEncodingLabel: charset, defaultEncoding: 'utf-8', xml: kind !== 'html' };
  const text = legacyHookDecode(bytes, sniffEncoding(bytes, hints));
  return kind === 'html' ? (await import('./markdown.ts')).htmlToMarkdown(text, url) : text;
}
