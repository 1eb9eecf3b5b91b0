import { isUtf8 } from 'node:buffer';
import { decodeText, type Encoding, encodingOf } from '../../platform/encoding.ts';

/**
 * A file as a string of its own code units: one character for each byte, or for each pair in UTF-16.
 * Nothing is decoded, so whatever an edit leaves alone goes back to disk exactly as it was.
 */
export class EditableText {
  readonly units: string;
  /** It has no BOM and is not UTF-8, so only ASCII can be written to it safely. */
  readonly unknownEncoding: boolean;
  readonly #encoding: Encoding;
  /** The stray last byte of a UTF-16 file of odd length. */
  readonly #stray: Buffer;

  constructor(bytes: Buffer) {
    this.#encoding = encodingOf(bytes);
    const { name, bom } = this.#encoding;
    const end = name === 'utf-8' ? bytes.length : bytes.length - (bytes.length % 2);
    const body = bytes.subarray(bom.length, end);
    this.#stray = bytes.subarray(end);
    this.unknownEncoding = !this.hasBom && !isUtf8(body);
    if (name === 'utf-8') this.units = body.toString('latin1');
    else this.units = (name === 'utf-16be' ? Buffer.from(body).swap16() : body).toString('utf16le');
  }

  get hasBom(): boolean {
    return this.#encoding.bom.length > 0;
  }

  toUnits(text: string): string {
    return this.#encoding.name === 'utf-8' ? Buffer.from(text).toString('latin1') : text;
  }

  toBytes(units: string): Buffer {
    const { name, bom } = this.#encoding;
    const body = Buffer.from(units, name === 'utf-8' ? 'latin1' : 'utf16le');
    return Buffer.concat([bom, name === 'utf-16be' ? body.swap16() : body, this.#stray]);
  }
}

/** The lines of a file as `read` numbers them. */
export function linesOf(bytes: Buffer): string[] {
  const lines = decodeText(bytes).split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export function countNewlines(text: string): number {
  let total = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) total++;
  return total;
}

/** The model never sees carriage returns, so its bare newlines take the file's form. */
export function withCrlf(text: string): string {
  return text.replace(/\r?\n/g, '\r\n');
}
