import * as z from 'zod';
import { artifact, number, path, text } from './fields.ts';

export const contextEvents = {
  /** Prompt text, tool schemas and instruction files, recorded when first used and when they change. */
  setup: z.object({ artifact, hash: text, instruction_files: z.array(path) }),
  budget: z.object({ model: number, router: number, reason: z.enum(['configured', 'grown', 'window']) }),
  /** Text that Belay adds to the generator's view. */
  notice: z.object({
    topic: z.enum([
      'instructions',
      'recalled',
      'servers',
      'loop',
      'limit',
      'check',
      'note_reminder',
      'resumed',
      'new_shell',
      'git',
      'outside_changes',
      'job_changes',
      'no_images',
      'refused_images',
    ]),
    text,
    path: path.optional(),
    /** For a limit: the share that was used up. */
    share: number.optional(),
  }),
  compaction: z.object({
    audience: text,
    through: number,
    checkpoint: artifact,
    method: text,
    bytes_before: number.optional(),
    bytes_after: number.optional(),
    dropped: z.object({ calls: number, files: z.array(path) }).optional(),
  }),
};
