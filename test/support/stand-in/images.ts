import { crc32, inflateSync } from 'node:zlib';

/** Every chunk is whole and has the right checksum, and the pixels unpack. */
function isWholePng(bytes: Buffer) {
  const pixels: Buffer[] = [];
  try {
    for (let start = 8; ; ) {
      const end = start + 8 + bytes.readUInt32BE(start);
      if (crc32(bytes.subarray(start + 4, end)) !== bytes.readUInt32BE(end)) return false;
      const type = bytes.toString('latin1', start + 4, start + 8);
      if (type === 'IDAT') pixels.push(bytes.subarray(start + 8, end));
      if (type === 'IEND') return inflateSync(Buffer.concat(pixels)).length > 0;
      start = end + 4;
    }
  } catch {
    return false;
  }
}

/** The media type that the bytes show, or nothing for a broken image. Only a PNG is checked throughout. */
export function imageType(base64: string) {
  const bytes = Buffer.from(base64, 'base64');
  const text = bytes.toString('latin1');
  if (text.startsWith('\x89PNG\r\n\x1a\n') && isWholePng(bytes)) return 'image/png';
  if (text.startsWith('\xff\xd8\xff') && text.includes('\xff\xd9')) return 'image/jpeg';
  if (/^GIF8[79]a/.test(text) && text.endsWith(';')) return 'image/gif';
  if (/^RIFF.{4}WEBP/s.test(text) && bytes.readUInt32LE(4) === bytes.length - 8) return 'image/webp';
  return undefined;
}
