import * as z from 'zod';
import { clip } from '#shared/format.ts';
import { type Searchable, wordsOf } from '../platform/ranking.ts';
import type { RemoteTool } from './remote-tool.ts';

/** All that a server has to give. */
export interface Offer {
  tools: RemoteTool[];
  prompts: RemotePrompt[];
  /** Absent when it cannot read resources. One that lists none may still read those that its tools link to. */
  resources?: RemoteResource[];
  /** Its own advice on how to use it. Absent until it has been reached. */
  instructions?: string;
}

export type RemotePrompt = z.infer<typeof listedPrompt>;

export interface RemoteResource extends Searchable {
  /** With `{placeholders}` in a template. */
  uri: string;
  description: string;
}

const optionalText = z.string().catch('');
const named = { name: optionalText, title: optionalText, description: optionalText };
const listedPrompt = z.object({
  ...named,
  name: z.string().min(1),
  arguments: z.array(z.object({ name: z.string(), required: z.boolean().catch(false) })).catch([]),
});
const listedResource = z.union([
  z.object({ ...named, uri: z.string() }),
  z.object({ ...named, uriTemplate: z.string() }).transform((template) => ({ ...template, uri: template.uriTemplate })),
]);

export function toPrompts(listed: unknown[]): RemotePrompt[] {
  return listed.flatMap((item) => listedPrompt.safeParse(item).data ?? []);
}

export function toResources(listed: unknown[]): RemoteResource[] {
  return listed
    .flatMap((item) => listedResource.safeParse(item).data ?? [])
    .map(({ uri, name, title, description }) => ({
      uri,
      description: [title || name, description].filter(Boolean).join('. '),
      nameWords: wordsOf(clip(`${name} ${title} ${uri}`, 1000)),
      otherWords: wordsOf(clip(description, 1000)),
    }));
}
