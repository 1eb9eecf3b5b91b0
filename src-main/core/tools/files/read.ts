import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { maxImageBytes } from '#shared/attachments.ts';
import { ToolError } from '#shared/errors.ts';
import { count, formatBytes } from '#shared/format.ts';
import { ifPresent } from '../../platform/disk.ts';
import { imageTypeOf } from '../../platform/images.ts';
import { omitted } from '../../platform/text.ts';
import { fileHash, isBinary, maxEditableBytes, readChunks } from '../../workspace/file-content.ts';
import { fitLines } from '../../workspace/fit-lines.ts';
import { explained, type Located, locate, notFound } from '../../workspace/locate.ts';
import { lineBatches, Page } from '../../workspace/page.ts';
import { realPath } from '../../workspace/user-file.ts';
import { defineTool, type ToolContext, type ToolResult } from '../tool.ts';

const maxEntries = 300;
/** Room for the lines that a result adds to a page. */
const remarkBytes = 300;

export const readTool = defineTool({
  name: 'read',
  description:
    'Read a file (each line prefixed "N|"), view an image or list a folder. Of a long file you get the start.',
  routerHint: 'Read a known file, view an image or list a folder.',
  pure: true,
  input: z.strictObject({
    path: z.string(),
    view_range: z.array(z.int()).length(2).optional().describe('[first, last] line, from 1; last -1 is the end'),
  }),
  plan({ path, view_range }, context) {
    const file = locate(context.workspace, path);
    return {
      target: file.name,
      access: { kind: 'read', path: file.path },
      async run() {
        try {
          const result = await read(file, view_range, context);
          return { ...result, text: file.notice + result.text };
        } catch (error) {
          throw explained(error);
        }
      },
    };
  },
});

async function read(file: Located, range: number[] | undefined, context: ToolContext): Promise<ToolResult> {
  const { path, name } = file;
  if (realPath(path) !== path) throw new ToolError(`${name} has just become a link. Read it again.`);
  const stats = ifPresent(() => statSync(path));
  if (stats?.isDirectory()) return { status: 'ok', text: listFolder(path, context.resultBytes) };
  if (stats && !stats.isFile()) throw new ToolError(`${name} is a device, pipe or socket, not a file.`);
  // Hashed before it is read: if it changes in between, the model's copy counts as stale, which is the safe mistake.
  const hash = fileHash(path);
  if (!stats || !hash) throw await notFound(context.workspace, file);

  const [start] = readChunks(path);
  if (!start) return { status: 'ok', text: '(empty file)', read: { path: name, hash } };
  if (isBinary(start)) return readImage(file, start, stats.size, context);
  const seq = !range && context.knownHash(name) === hash ? context.seqInView(name, hash) : undefined;
  if (seq !== undefined) return { status: 'ok', text: `Unchanged since you read it above (record ${seq}).` };

  const [first = 1, end = -1] = range ?? [];
  if (first < 1 || (end !== -1 && end < first)) {
    throw new ToolError('view_range must be [first, last] with 1 <= first <= last, or -1 as last.');
  }
  // The start of a file that cannot come whole is seldom the part that is wanted.
  const isGlance = !range && stats.size > context.resultBytes;
  const bytes = (isGlance ? context.resultBytes / 4 : context.resultBytes) - remarkBytes;
  const page = new Page(first, end === -1 ? Infinity : end, bytes, (text) => context.secrets.redact(text));
  let reachedEnd = true;
  let batches = 0;
  for (const lines of lineBatches(path)) {
    page.add(lines);
    reachedEnd = !(page.done && stats.size > maxEditableBytes);
    if (!reachedEnd) break;
    if (++batches % 16 === 0) await setImmediate();
    if (context.signal.aborted) return { status: 'error', cancelled: true, text: 'Stopped.' };
  }
  if (page.total < first && range) throw new ToolError(`${name} has only ${count(page.total, 'line')}.`);

  const last = first + page.rows.length - 1;
  const whole = reachedEnd && page.rows.length === page.total && !page.hasCutLines;
  const size = reachedEnd ? count(page.total, 'line') : formatBytes(stats.size);
  const rows = [...page.rows];
  if (page.overflowed) rows.push(omitted(`rest of ${size}`, `use view_range from ${last + 1}, or grep`));
  else if (!reachedEnd || last < page.total) rows.push(`(${size} in all)`);
  return { status: 'ok', text: rows.join('\n'), read: { path: name, hash, ...(!whole && { lines: [first, last] }) } };
}

function listFolder(path: string, bytes: number): string {
  const names = readdirSync(path, { withFileTypes: true })
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
    .sort();
  const shown = fitLines(names.slice(0, maxEntries), bytes - remarkBytes);
  const left = names.length - shown.length;
  if (left > 0) shown.push(omitted(count(left, 'entry', 'entries'), 'use glob'));
  return shown.join('\n') || '(empty folder)';
}

function readImage({ path, name }: Located, start: Buffer, bytes: number, context: ToolContext): ToolResult {
  const mime = imageTypeOf(start);
  if (!mime) throw new ToolError(`${name} is a binary file of ${formatBytes(bytes)}. Inspect it with a command.`);
  if (bytes > maxImageBytes) {
    throw new ToolError(`${name} is over the ${formatBytes(maxImageBytes)} limit for images. Read a smaller copy.`);
  }
  const artifact = context.folder.writeArtifact(`${context.callId}.${basename(mime)}`, readFileSync(path));
  const image = { name: basename(path), mime, bytes, artifact };
  return { status: 'ok', text: `Image, ${formatBytes(bytes)}.`, images: [image] };
}
