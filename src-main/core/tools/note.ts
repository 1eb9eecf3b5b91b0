import * as z from 'zod';
import { byteLength } from '../platform/text.ts';
import { defineTool } from './tool.ts';

const noteBytes = 4096;

export const noteTool = defineTool({
  name: 'note',
  description: 'Replace your note: findings, plan and remaining steps. It stays in view when older results leave.',
  routerHint: '',
  input: z.strictObject({
    text: z.string().refine((text) => byteLength(text) <= noteBytes, 'at most 4 KB; shorten it'),
  }),
  aside: true,
  plan: ({ text }) => ({
    target: '',
    access: { kind: 'none' },
    run: async () => ({ status: 'ok', text: 'Noted.', note: text }),
  }),
});
