import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { checkAscii } from '../../workspace/editing/content-checks.ts';
import { countNewlines, EditableText, linesOf, withCrlf } from '../../workspace/editing/editable-text.ts';
import { defineTool } from '../tool.ts';
import { planChange } from './plan-change.ts';

export const writeTool = defineTool({
  name: 'write',
  description: 'Create a file and its folders, or wholly replace one you have read.',
  routerHint: 'Create a new file or rewrite a whole file.',
  input: z.strictObject({ path: z.string(), file_text: z.string() }),
  plan: ({ path, file_text }, context) =>
    planChange(context, path, file_text, ({ name }, existing) => {
      if (!existing && /[\\/]$/.test(path)) throw new ToolError(`${path} names a folder. Give the path of a file.`);
      const known = context.knownHash(name);
      if (existing && known !== existing.hash) {
        const cause = known ? 'has changed since you last saw it' : 'already exists';
        throw new ToolError(`Not written: ${name} ${cause}. Read it first, or use edit.`);
      }
      const bytes = existing ? inFormOf(existing.bytes, name, file_text) : Buffer.from(file_text);
      return {
        bytes,
        report: `${existing ? 'Replaced' : 'Created'} ${name} (${count(linesOf(bytes).length, 'line')}).`,
      };
    }),
});

/** `text` with the encoding, BOM and usual line ending of the file that it replaces. */
function inFormOf(old: Buffer, name: string, text: string): Buffer {
  const file = new EditableText(old);
  if (file.unknownEncoding) checkAscii(name, text);
  const crlfLines = file.units.length - file.units.replaceAll('\r\n', '\n').length;
  const body = file.hasBom ? text.replace(/^\uFEFF/, '') : text;
  return file.toBytes(file.toUnits(crlfLines * 2 > countNewlines(file.units) ? withCrlf(body) : body));
}
