import * as z from 'zod';
import { number, text } from './fields.ts';

/** Why a run ended with `needs_input`. */
export const pause = z.object({
  reason: z.enum(['ask', 'plan', 'blocked', 'unsure', 'router_unavailable', 'loop', 'limit', 'check_failed']),
  probabilities: z.record(text, number).optional(),
  /** The tools that the user may pick from to go on. */
  options: z.array(text).optional(),
  /** The answers that a question offers. */
  answers: z.array(text).optional(),
});

export type Pause = z.infer<typeof pause>;
