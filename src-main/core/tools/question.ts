import * as z from 'zod';
import { defineTool } from './tool.ts';

export const questionTool = defineTool({
  name: 'question',
  description: 'Ask the user what only they can decide, and wait for the answer. Offer options where you can.',
  // The router has `ask` for this.
  routerHint: '',
  applies: () => false,
  input: z.strictObject({
    text: z.string().trim().min(1),
    options: z.array(z.string().trim().min(1)).max(10).optional(),
  }),
  plan: ({ text, options: answers = [] }) => ({
    target: text,
    access: { kind: 'none' },
    run: async () => ({
      status: 'ok',
      text: 'Asked. The answer is the last of the user’s messages that follow. Any before it were typed earlier.',
      handover: {
        // The options are part of the conversation, without which an answer such as "2" would mean nothing.
        text: [text, answers.map((answer, index) => `${index + 1}. ${answer}`).join('\n')].join('\n\n').trim(),
        pause: { reason: 'ask', ...(answers.length > 0 && { answers }) },
      },
    }),
  }),
});
