import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import type { Preview } from '../preview/preview.ts';
import { browserActions, correctBrowserSlips } from './browser-slips.ts';
import { defineTool, type Tool } from './tool.ts';

export function browserTool(preview: Preview | undefined): Tool {
  return defineTool({
    name: 'browser',
    description:
      "Use your local server's page, which the user sees too. Results have its outline, console errors and failed requests.",
    routerHint: "Open, read, click, type into or take a screenshot of a local server's web page.",
    input: z.strictObject({
      action: z.enum(browserActions),
      url: z.string().optional().describe('open; omit to reload'),
      ref: z.string().optional().describe('element, such as e4'),
      text: z
        .string()
        .optional()
        .describe('type: new value or option; press: key; scroll: up or down; resize: phone or desktop'),
      submit: z.boolean().optional().describe('type: then press Enter'),
    }),
    correct: correctBrowserSlips,
    applies: () => preview !== undefined,
    async plan(input, context) {
      if (!preview) throw new ToolError('The browser works only in the app, and this session has left it. Use fetch.');
      return (await import('./browser-plans.ts')).planBrowserCall(preview, input, context);
    },
  });
}
