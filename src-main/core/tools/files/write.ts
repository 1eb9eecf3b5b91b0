import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { linesOf } from '../../workspace/editing/editable-text.ts';
import { checkAllSeen, inFormOf } from '../../workspace/editing/rewrite.ts';
import { locate } from '../../workspace/locate.ts';
import { defineTool } from '../tool.ts';
import { planChange } from './plan-change.ts';
import { asCommandsSee } from './scratch.ts';

export const writeTool = defineTool({
  name: 'write',
  description: 'Create a file and its folders, or wholly replace one you have read in full.',
  routerHint: 'Create a new file or rewrite a whole file.',
  usable: ({ readOnly }) => !readOnly,
  input: z.strictObject({ path: z.string(), file_text: z.string() }),
  async plan({ path, file_text }, context) {
    const file = await asCommandsSee(context, locate(context.workspace, path), { replaces: true });
    const { name } = file;
    return planChange(context, file, file_text, (existing) => {
      if (!existing && /[\\/]$/.test(path)) throw new ToolError(`${path} names a folder. Give the path of a file.`);
      if (existing && !file.isScratch) checkAllSeen(name, existing, context.seenFiles);
      const bytes = existing ? inFormOf(existing.bytes, name, file_text) : Buffer.from(file_text);
      return {
        bytes,
        report: `${existing ? 'Replaced' : 'Created'} ${name} (${count(linesOf(bytes).length, 'line')}).`,
      };
    });
  },
});
