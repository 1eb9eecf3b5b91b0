import * as z from 'zod';
import { maxImageBytes } from '#shared/attachments.ts';
import type { Attachment, JsonObject } from '#shared/events/index.ts';
import { formatBytes } from '#shared/format.ts';
import type { CallContext, ToolResult } from '../log/call.ts';
import { imageTypeOf } from '../platform/images.ts';
import { keepEnds, omitted } from '../platform/text.ts';

const maxImages = 4;
const base64Run = /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{512}[A-Za-z0-9+/]*={0,2}/g;

const mimeType = z.string().catch('application/octet-stream');
/** Every kind of content comes down to text or bytes. One that is not known is shown as its JSON. */
const block = z.union([
  z.object({ text: z.string() }),
  z.object({ data: z.string(), mimeType }),
  z
    .object({ resource: z.object({ uri: z.string(), text: z.string() }) })
    .transform(({ resource }) => ({ text: `${resource.uri}:\n${resource.text}` })),
  z
    .object({ resource: z.object({ blob: z.string(), mimeType }) })
    .transform(({ resource }) => ({ ...resource, data: resource.blob })),
  z.unknown().transform((other) => ({ text: JSON.stringify(other) })),
]);

/** A server's answer as the model gets it: bounded text, with the whole and any files kept as artifacts. */
export function shapeResult(answer: JsonObject, { callId, folder, secrets, resultBytes }: CallContext): ToolResult {
  const images: Attachment[] = [];
  const content = [answer.content ?? []].flat();
  const pieces = content.map((item, index) => {
    const part = block.parse(item);
    if ('text' in part) return part.text;
    const bytes = Buffer.from(part.data, 'base64');
    const imageType = part.mimeType.startsWith('image/') ? imageTypeOf(bytes) : undefined;
    const mime = imageType ?? part.mimeType.slice(0, 100);
    const name = `${callId}-${index + 1}.${/\/(\w{1,8})$/.exec(mime)?.[1] ?? 'bin'}`;
    // Latin-1 maps bytes to characters one for one, so only a secret's own bytes change.
    const artifact = folder.writeArtifact(name, Buffer.from(secrets.redact(bytes.toString('latin1')), 'latin1'));
    const shown = imageType && bytes.length <= maxImageBytes && images.length < maxImages;
    if (shown) images.push({ name, mime, bytes: bytes.length, artifact });
    return `[${mime}, ${formatBytes(bytes.length)}, ${shown ? 'attached' : `saved as ${folder.artifactPath(name)}`}]`;
  });
  const structured = answer.structuredContent;
  if (structured != null && !repeats(structured, content, pieces)) pieces.push(JSON.stringify(structured));

  const whole = secrets.redact(pieces.join('\n')) || 'The tool returned nothing.';
  const prose = whole.replace(base64Run, (run) =>
    /[A-Z]/.test(run) && /[a-z]/.test(run) ? omitted(`${formatBytes(run.length)} of base64`) : run,
  );
  const text = keepEnds(prose, resultBytes, 'recall has the whole result');
  return {
    status: answer.isError === true ? 'error' : 'ok',
    text,
    ...(text !== whole && { full_output: folder.writeArtifact(`${callId}.txt`, whole) }),
    ...(images.length > 0 && { images }),
  };
}

/** Most servers send their structured result a second time as text, or the text a second time inside it. */
function repeats(structured: unknown, content: unknown[], pieces: string[]): boolean {
  const squeezed = (text: string): string => text.replace(/\s/g, '');
  const shown = new Set([...pieces, JSON.stringify(content)].map(squeezed));
  const isShown = (value: unknown): boolean =>
    shown.has(squeezed(typeof value === 'string' ? value : JSON.stringify(value)));
  const values = Object.values(structured ?? {});
  return isShown(structured) || (values.length === 1 && isShown(values[0]));
}
