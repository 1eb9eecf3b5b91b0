import * as z from 'zod';
import { applyEdit } from '../../workspace/editing/apply-edit.ts';
import { locate, notFound } from '../../workspace/locate.ts';
import { defineTool } from '../tool.ts';
import { planChange } from './plan-change.ts';
import { asCommandsSee } from './scratch.ts';

export const editTool = defineTool({
  name: 'edit',
  description: 'Replace exact text in a file. old_str must occur once, unless replace_all.',
  routerHint: 'Change part of an existing file.',
  usable: ({ readOnly }) => !readOnly,
  input: z.strictObject({
    path: z.string(),
    old_str: z.string().min(1),
    new_str: z.string(),
    replace_all: z.boolean().optional(),
  }),
  async plan({ path, ...edit }, context) {
    const file = await asCommandsSee(context, locate(context.workspace, path));
    return planChange(context, file, edit.new_str, async (existing) => {
      if (!existing) throw await notFound(context.workspace, file, ' Use write to create it.');
      const isStale = !file.isScratch && context.seenFiles.hasChanged(file.name, existing.hash);
      const edited = { name: file.name, bytes: existing.bytes, isStale };
      return applyEdit(edited, { ...edit, wholeLines: context.patched }, context.secrets);
    });
  },
});
