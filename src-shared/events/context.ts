import * as z from 'zod';
import { modeSchema } from '../settings.ts';
import { artifact, fileRead, number, path, text } from './fields.ts';

/** What the provider charges to read and to write its cache, as multiples of its price for input. */
const cacheTerms = z.object({ read: number, write: number, lifetime_seconds: number });

export const contextEvents = {
  /** Prompt text, tool schemas and instruction files, recorded when first used and when they change. */
  setup: z.object({
    artifact,
    hash: text,
    instruction_files: z.array(path),
    /** The instruction files that were cut or could not be read, a sentence each. */
    problems: z.array(text).optional(),
  }),
  /** The budgets, and the facts about the model that decide when to compact. */
  budget: z.object({
    model: number,
    router: number,
    reason: z.enum(['configured', 'grown', 'window']),
    /** The size that the user has set, if any. */
    named: number.optional(),
    window_tokens: number.optional(),
    /** Absent where the prices are not known. */
    cache: cacheTerms.optional(),
  }),
  /** What the model is told of the date, the mode and the repository. `uncommitted` are the user's own files. */
  situation: z.object({ text, mode: modeSchema, uncommitted: z.array(path) }),
  /** Text that Belay adds to the generator's view. */
  notice: z.object({
    topic: z.enum([
      'instructions',
      'command',
      'recalled',
      'servers',
      'server_instructions',
      'loop',
      'limit',
      'check',
      'resumed',
      'new_shell',
      'git',
      'outside_changes',
      'job_changes',
      'no_images',
      'refused_images',
    ]),
    text,
    /** The instruction file or the prompt file. */
    path: path.optional(),
    /** Why the model does not get all of that instruction file, or none of that command's prompt. */
    problem: text.optional(),
    /** For a command: the seq of the request that named it. */
    request: number.optional(),
    /** The MCP server whose instructions these are. */
    server: text.optional(),
    /** For a limit: the share that was used up. */
    share: number.optional(),
  }),
  compaction: z.object({
    audience: text,
    through: number,
    checkpoint: artifact,
    method: text,
    reason: z.enum(['full', 'cheaper', 'cache_expired', 'changed', 'overflow', 'asked']).optional(),
    bytes_before: number.optional(),
    bytes_after: number.optional(),
    dropped: z.object({ calls: number, files: z.array(path) }).optional(),
    /** What it shows of the files in use, as they now are. */
    snapshots: z.array(fileRead).optional(),
    /** The subfolders' instruction files that stay. */
    instructions: z.array(z.object({ path, hash: text })).optional(),
  }),
};

export type CacheTerms = z.infer<typeof cacheTerms>;
