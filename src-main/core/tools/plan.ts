import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { defineTool, type Tool } from './tool.ts';

export function planTool(isPlanning: () => boolean): Tool {
  return defineTool({
    name: 'plan',
    description: 'While planning: offer the whole plan, in Markdown, for the user to approve.',
    routerHint: 'Offer the plan for approval. The code that the request concerns has been read.',
    applies: isPlanning,
    input: z.strictObject({ text: z.string().trim().min(1) }),
    plan({ text }) {
      if (!isPlanning()) throw new ToolError('Planning is over. Do the work, and keep any steps in a note.');
      return {
        target: '',
        access: { kind: 'none' },
        run: async () => ({ status: 'ok', text: 'Offered.', handover: { text, pause: { reason: 'plan' } } }),
      };
    },
  });
}
