import * as z from 'zod';
import { json, number, text } from './fields.ts';

export const routingEvents = {
  route: z.object({
    choice: text,
    confidence: number,
    context_bytes: number.optional(),
    probabilities: z.record(text, number).optional(),
  }),
  review: z.object({ verdict: text, probabilities: z.record(text, number) }),
  router_fallback: z.object({ action: z.enum(['without_excerpts', 'generator', 'pause']), cause: text }),
  /** What the generator is told to do next: a tool, `ask`, `done`, `blocked`, or `any` for its own choice. */
  selection: z.object({ choice: text, text, by: z.enum(['router', 'user', 'fallback']), schema: json.optional() }),
  argument_offload: z.object({
    backend: text,
    tool: text,
    policy: z.unknown(),
    generation_call_skipped: z.unknown(),
    generator: z.unknown(),
    flash_call_skipped: z.unknown(),
  }),
};
