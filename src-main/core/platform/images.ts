const signatures = { png: /^\x89PNG\r\n/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

/** The media type of an image that models take. The bytes decide: a provider refuses a mislabelled one in every later prompt. */
export function imageTypeOf(bytes: Uint8Array): string | undefined {
  const header = String.fromCharCode(...bytes.subarray(0, 12));
  const [format] = Object.entries(signatures).find(([, signature]) => signature.test(header)) ?? [];
  return format && `image/${format}`;
}
