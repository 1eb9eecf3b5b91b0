import * as z from 'zod';
import { messageOf } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { type Searchable, wordsOf } from '../platform/ranking.ts';
import { adaptSchema, argumentChecker } from './schema.ts';

export interface RemoteTool extends Searchable {
  /** As its server names it. */
  name: string;
  description: string;
  /** The server's own. */
  schema: JsonObject;
  /** The copy for providers. */
  parameters: JsonObject;
  check(input: JsonObject): string | undefined;
  /** Why it cannot be called. */
  problem?: string;
}

/** Annotations such as `readOnlyHint` are left unread: they are the server's own claims, and decide nothing. */
const listedTool = z.object({
  name: z.string().min(1),
  title: z.string().catch(''),
  description: z.string().catch(''),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});
const objectSchema = z.looseObject(
  { type: z.literal('object', 'it does not describe an object').optional() },
  'it is not an object',
);

/** Stands for the reading of a server's resources. No real tool has a slash in its name. */
export const resourceReader = toRemoteTool({
  name: 'resources/read',
  title: '',
  description: 'Read a resource of this server by its URI.',
  inputSchema: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
});

/** A tool that Belay cannot use is kept, with its problem, and does no harm to the others. */
export function toRemoteTools(listed: unknown[]): RemoteTool[] {
  const tools = listed.flatMap((item) => listedTool.safeParse(item).data ?? []).map(toRemoteTool);
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
}

function toRemoteTool({ name, title, description, inputSchema, execution }: z.infer<typeof listedTool>): RemoteTool {
  const tool = {
    name,
    description: description || title,
    nameWords: wordsOf(name),
    otherWords: wordsOf(`${title} ${clip(description, 8000)}`),
  };
  const unusable = (problem: string): RemoteTool => ({
    ...tool,
    schema: {},
    parameters: {},
    check: () => problem,
    problem,
  });
  if (execution?.taskSupport === 'required')
    return unusable('It runs only as a background task, which Belay does not support.');
  const { data: schema, error } = objectSchema.safeParse(inputSchema ?? { type: 'object' });
  if (!schema) return unusable(`Its schema cannot be used: ${error.issues[0]?.message}.`);
  try {
    return { ...tool, schema, parameters: adaptSchema(schema), check: argumentChecker(schema) };
  } catch (failure) {
    return unusable(`Its schema cannot be used: ${messageOf(failure)}.`);
  }
}
