import { setImmediate } from 'node:timers/promises';
import { BelayError, messageOf } from '#shared/errors.ts';

export function isPdf(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, 5)) === '%PDF-';
}

/** A PDF's text, with a line such as `[Page 2 of 9]` above each page. `name` is for the errors. */
export async function pdfText(name: string, bytes: Uint8Array, signal?: AbortSignal): Promise<string> {
  const pages = await readPages(bytes, signal).catch((error) => {
    signal?.throwIfAborted();
    throw new BelayError('BadRequest', `${name} could not be read as a PDF: ${messageOf(error)}`, { cause: error });
  });
  if (!pages.some(Boolean)) throw new BelayError('BadRequest', `${name} is a PDF with no text. It may be a scan.`);
  return pages.map((text, index) => `[Page ${index + 1} of ${pages.length}]\n${text}\n`).join('');
}

async function readPages(bytes: Uint8Array, signal: AbortSignal | undefined): Promise<string[]> {
  const { getDocumentProxy } = await import('unpdf');
  // A copy, because the library takes the bytes over. Its warnings would go to stdout, which is the CLI's payload.
  const document = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    const pages: string[] = [];
    for (let number = 1; number <= document.numPages; number++) {
      const { items } = await (await document.getPage(number)).getTextContent();
      const pieces = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''));
      pages.push(pieces.join('').trim());
      // The library works on this thread, which every session shares.
      await setImmediate(undefined, { signal });
    }
    return pages;
  } finally {
    await document.loadingTask.destroy();
  }
}
