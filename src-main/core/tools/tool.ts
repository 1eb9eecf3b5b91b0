import * as z from 'zod';
import type { FileChange, JsonObject } from '#shared/events/index.ts';
import type { CallContext, ToolResult } from '../log/call.ts';
import type { Access } from '../policy/access.ts';
import type { InOwnTmp } from '../sandbox/own-tmp.ts';
import type { SeenFiles } from '../workspace/seen-files.ts';

/** Where a call starts from. `shellMayMove`: an earlier call of its reply may change the shell's directory. */
export interface Origin {
  workspace: string;
  shellMayMove?: boolean;
}

export interface ToolContext extends CallContext {
  seenFiles: SeenFiles;
  /** The call was made from a patch. */
  patched?: boolean;
  /** The user's recent words. */
  asked?: string;
  /** Where commands find an absolute path, if that is in the sandbox's own `/tmp`. */
  inOwnTmp?(path: string): Promise<InOwnTmp | undefined>;
  /** The seq of the result, still in the model's view, that shows this whole file with this hash. */
  seqInView(path: string, hash: string): number | undefined;
}

/** One call, worked out but not yet made. Planning has no effect. */
export interface Plan {
  /** The name for events, where it is not the tool's own. */
  tool?: string;
  /** The path, command or query. */
  target: string;
  access: Access;
  /** It may rely on variables or functions of the lasting shell, so it must not run once that shell is lost. */
  usesShellState?: boolean;
  /** It is carried out on another machine, which cannot write to the workspace. */
  isRemote?: boolean;
  /** The change that `run` will make, recorded first so that a review can tell whether it happened. */
  change?: FileChange;
  /** Saves what undo and a review need. It runs after approval and before `tool_started`; a throw stops the call. */
  prepare?(): void | Promise<void>;
  /** `unprompted`: it runs only because the rules found it read-only, so it must not start configured helpers. */
  run(options: { unprompted: boolean }): Promise<ToolResult>;
}

export interface Situation {
  readOnly: boolean;
  /** The log holds more than the current request. */
  hasHistory: boolean;
}

export interface Tool {
  name: string;
  /** For the generator. It is sent with every prompt, so every word counts. */
  description: string;
  /** For the router: when this is the right next step. One short, literal sentence without negations. */
  routerHint: string;
  /** No call of it has an effect, so several may run at once. */
  pure?: true;
  /** It only keeps the agent's own text, so it may go along with any call and is never a step of its own. */
  aside?: true;
  /** JSON Schema of the arguments. */
  parameters: JsonObject;
  /** What is wrong with the arguments, by field name, or undefined. */
  check(input: JsonObject): string | undefined;
  /** False when no call of it can succeed, which keeps it from every model. A change costs a compaction. */
  usable?(situation: Pick<Situation, 'readOnly'>): boolean;
  /** False while the tool has nothing to act on, which keeps it from the router's options. */
  applies?(situation: Situation): boolean;
  /** Corrects slips that only this tool can know of, after the general ones. */
  correct?(input: JsonObject, from: Origin): JsonObject;
  plan(input: JsonObject, context: ToolContext): Plan | Promise<Plan>;
}

interface ToolDefinition<Schema extends z.ZodType>
  extends Pick<Tool, 'name' | 'description' | 'routerHint' | 'usable' | 'applies' | 'pure' | 'aside' | 'correct'> {
  /** Use `z.strictObject`, so that an invented field is reported and not silently dropped. */
  input: Schema;
  plan(input: z.output<Schema>, context: ToolContext): Plan | Promise<Plan>;
}

export function defineTool<Schema extends z.ZodType>({ input, plan, ...tool }: ToolDefinition<Schema>): Tool {
  const { $schema: _, ...parameters } = z.toJSONSchema(input, { io: 'input', override: dropLargeBounds });
  return {
    ...tool,
    parameters,
    check: (value) =>
      input
        .safeParse(value)
        .error?.issues.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`)
        .join('; '),
    plan: (value, context) => plan(input.parse(value), context),
  };
}

/** The model is not told of bounds that it will hardly reach. Its arguments are still checked against them. */
function dropLargeBounds({ jsonSchema }: { jsonSchema: JsonObject }): void {
  // llama.cpp cannot build a grammar for a long limit, and then leaves the calls of every tool unconstrained.
  delete jsonSchema.maxLength;
  // Zod spells these out for every integer, and they would cost tokens in every prompt.
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}
