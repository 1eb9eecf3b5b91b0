import { PassThrough, pipeline, Readable, type Transform } from 'node:stream';
import { MIMEType } from 'node:util';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { ToolError } from '#shared/errors.ts';
import { clip, formatBytes } from '#shared/format.ts';
import { encodingOf } from '../platform/encoding.ts';
import { isPdf } from '../platform/pdf.ts';

export interface Body {
  kind: 'html' | 'pdf' | 'text';
  /** Decompressed. */
  bytes: Buffer;
  /** As the Content-Type header gives it. */
  charset: string | undefined;
}

const maxBytes: Record<Body['kind'], number> = { html: 5e6, text: 10e6, pdf: 30e6 };
/** Enough to tell what a body is. */
const startBytes = 1024;
const decompressors = new Map<string, () => Transform>([
  ['identity', () => new PassThrough()],
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** Reads a response, and gives up as soon as it is known to be binary or too large. */
export async function readBody(response: Response): Promise<Body> {
  const mime = mimeOf(response);
  if (mime?.essence === 'text/event-stream') throw new ToolError('This is a stream of events, which has no end.');
  const chunks: Buffer[] = [];
  let size = 0;
  let kind: Body['kind'] | undefined;
  for await (const chunk of decompressed(response)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= startBytes) kind ??= kindOf(mime, Buffer.concat(chunks, startBytes));
    if (kind && size > maxBytes[kind]) {
      throw new ToolError(
        `The answer passed the limit of ${formatBytes(maxBytes[kind])}, so it was dropped. Fetch a smaller page, or download this one with a command.`,
      );
    }
  }
  const bytes = Buffer.concat(chunks);
  return { kind: kind ?? kindOf(mime, bytes), bytes, charset: mime?.params.get('charset') ?? undefined };
}

function decompressed({ body, headers }: Response): AsyncIterable<Buffer> | Buffer[] {
  if (!body || headers.get('content-length') === '0') return [];
  const encoding = headers.get('content-encoding')?.toLowerCase() || 'identity';
  const decompressor = decompressors.get(encoding);
  if (!decompressor) throw new ToolError(`The answer is compressed as ${clip(encoding, 40)}, which fetch cannot read.`);
  // Whoever reads the last stream gets the error of either.
  return pipeline(Readable.fromWeb(body), decompressor(), () => {});
}

/** Servers label files by their extension, so TypeScript may come as `video/mp2t`. The bytes decide what is binary. */
function kindOf(mime: MIMEType | undefined, start: Buffer): Body['kind'] {
  if (isPdf(start)) return 'pdf';
  const isUtf16 = encodingOf(start).name !== 'utf-8' || /^utf-16/i.test(mime?.params.get('charset') ?? '');
  // The control characters that no text has. Tabs, line ends, form feeds and escapes are not among them.
  const isControl = (byte: number): boolean => byte < 8 || (byte > 13 && byte < 27);
  if (!isUtf16 && start.some(isControl)) {
    throw new ToolError(
      `This is a binary file${mime ? ` (${clip(mime.essence, 80)})` : ''}. fetch reads only pages, text and PDFs. Download it with a command if you need it.`,
    );
  }
  const isHtml = mime ? /html(\+xml)?$/.test(mime.subtype) : /^\s*<(!doctype )?html/i.test(start.toString());
  return isHtml ? 'html' : 'text';
}

function mimeOf({ headers }: Response): MIMEType | undefined {
  try {
    // A header that was sent twice is joined by a comma.
    return new MIMEType(headers.get('content-type')?.split(',').at(-1) ?? '');
  } catch {
    // Missing or malformed: the bytes have to tell.
    return undefined;
  }
}
