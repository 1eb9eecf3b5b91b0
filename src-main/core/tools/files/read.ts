import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import * as z from 'zod';
import { maxImageBytes } from '#shared/attachments.ts';
import { ToolError } from '#shared/errors.ts';
import { count, formatBytes } from '#shared/format.ts';
import { stoppedResult, type ToolResult } from '../../log/call.ts';
import { ifPresent } from '../../platform/disk.ts';
import { imageTypeOf } from '../../platform/images.ts';
import { isPdf } from '../../platform/pdf.ts';
import { realPath } from '../../platform/real-path.ts';
import { omitted } from '../../platform/text.ts';
import { fileHash, isBinary, readChunks } from '../../workspace/file-content.ts';
import { fitLines } from '../../workspace/fit-lines.ts';
import { explained, type Located, locate, notFound } from '../../workspace/locate.ts';
import { readPdfFile, readTextFile, remarkBytes } from '../../workspace/read-text.ts';
import { defineTool, type ToolContext } from '../tool.ts';
import { accessToRead, asCommandsSee } from './scratch.ts';

const maxEntries = 300;

export const readTool = defineTool({
  name: 'read',
  description:
    'Read a file or PDF (each line prefixed "N|"), view an image or list a folder. Of a long file you get the start.',
  routerHint: 'Read a known file, view an image or list a folder.',
  pure: true,
  input: z.strictObject({
    path: z.string(),
    view_range: z.array(z.int()).length(2).optional().describe('[first, last] line, from 1; last -1 is the end'),
  }),
  async plan({ path, view_range }, context) {
    const file = await asCommandsSee(context, locate(context.workspace, path));
    return {
      target: file.name,
      access: accessToRead(file),
      async run() {
        try {
          const result = await read(file, view_range, context);
          if (file.isScratch) delete result.read;
          return { ...result, text: file.notice + result.text };
        } catch (error) {
          if (context.signal.aborted) return stoppedResult;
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
  const { resultBytes: maxBytes, signal, secrets } = context;
  const options = { range, maxBytes, signal, redact: (text: string): string => secrets.redact(text) };
  if (isPdf(start)) return { status: 'ok', text: await readPdfFile(file, stats.size, options) };
  if (isBinary(start)) return readImage(file, start, stats.size, context);
  const isKnown = context.seenFiles.unseenLines(name, hash).length === 0;
  const seq = !range && isKnown ? context.seqInView(name, hash) : undefined;
  if (seq !== undefined) return { status: 'ok', text: `Unchanged since you read it above (record ${seq}).` };
  const { text, shown } = await readTextFile(file, stats.size, options);
  return { status: 'ok', text, read: { path: name, hash, ...shown } };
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
