import type { JsonObject } from '#shared/events/index.ts';
import { isObject } from '../../platform/json.ts';
import { propose } from '../calls/pending.ts';
import type { Run } from '../run.ts';

/** Supplies the selected tool's arguments where its schema leaves no choice, which saves a generator prompt. */
export function offloadArguments({ session, toolbox, generator }: Run, tool: string): boolean {
  const input = onlyValue(toolbox.schemaOf(tool))?.value;
  if (!isObject(input)) return false;
  const call = toolbox.callFor(tool, input);
  if (toolbox.check(call)) return false;
  session.append('argument_offload', {
    backend: 'code',
    tool,
    policy: 'deterministic',
    generation_call_skipped: true,
    generator: generator.wire.model,
    flash_call_skipped: generator.wire.model.includes('flash'),
  });
  propose(session, [call]);
  return true;
}

/** The one value that `schema` admits, if there is just one. A default is a choice, and so is an optional field. */
export function onlyValue(schema: unknown): { value: unknown } | undefined {
  if (!isObject(schema) || '$ref' in schema) return undefined;
  if ('const' in schema) return { value: schema.const };
  if (Array.isArray(schema.enum)) return schema.enum.length === 1 ? { value: schema.enum[0] } : undefined;
  if (schema.type === 'null') return { value: null };
  if (schema.type !== 'object' || schema.additionalProperties !== false || 'patternProperties' in schema)
    return undefined;
  const value: JsonObject = {};
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    const only = onlyValue(property);
    if (!only || !Array.isArray(schema.required) || !schema.required.includes(name)) return undefined;
    value[name] = only.value;
  }
  return { value };
}
