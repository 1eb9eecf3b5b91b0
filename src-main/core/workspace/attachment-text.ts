import { BelayError } from '#shared/errors.ts';
import { decodeText, isValidText, notUtf8Remark } from '../platform/encoding.ts';
import { isPdf, pdfText } from '../platform/pdf.ts';
import { isBinary } from './file-content.ts';

/** What the model is given of an attachment that is not an image. The caller redacts it. */
export async function attachmentText(name: string, data: Uint8Array): Promise<string> {
  if (isPdf(data)) return pdfText(name, data);
  const bytes = Buffer.from(data);
  if (isBinary(bytes)) {
    throw new BelayError('BadRequest', `${name} is neither text nor a PDF, PNG, JPEG, GIF or WebP file.`);
  }
  return isValidText(bytes) ? decodeText(bytes) : `${notUtf8Remark}\n${decodeText(bytes)}`;
}
