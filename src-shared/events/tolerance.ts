import type * as z from 'zod';

/** A value that this version does not know is read as the first of these that its field can hold. */
const safestValues = [
  'read-only', // a mode
  'unknown', // an outcome
  'remote', // an effect, which is reviewed if it was interrupted
  'error', // a call's status
  'needs_input', // a run's ending
  'not_run', // why a call was skipped
  'blocked', // why a run paused
  'pause', // what followed a router's failure
  'fallback', // who chose a tool
  'configured', // why a budget changed
  'resumed', // a notice's topic, whose text is all that then counts
];

/**
 * Parses an event's data, which a later version may have written. Unknown fields are dropped, and an unknown value of
 * an enum becomes the safest known one. Where there is none, it returns undefined. Any other fault is damage, and throws.
 */
export function parseTolerantly(schema: z.ZodType<object>, data: unknown): object | undefined {
  const parsed = schema.safeParse(data, { reportInput: true });
  if (parsed.success) return parsed.data;
  let adjusted = data;
  for (const issue of parsed.error.issues) {
    // A variant that is unknown, such as an approval's preview of a new kind.
    if (issue.code === 'invalid_union' && issue.discriminator) return undefined;
    if (issue.code !== 'invalid_value' || typeof issue.input !== 'string') throw parsed.error;
    const safest = safestValues.find((value) => issue.values.includes(value));
    adjusted = withValueAt(adjusted, issue.path, safest);
  }
  // An optional field with no safe value has been left out. A required one cannot be.
  return schema.safeParse(adjusted).data;
}

function withValueAt(container: unknown, [key, ...rest]: PropertyKey[], value: unknown): unknown {
  if (key === undefined) return value;
  const fields = container as Record<PropertyKey, unknown>;
  const copy = Array.isArray(container) ? [...container] : { ...fields };
  return Object.assign(copy, { [key]: withValueAt(fields[key], rest, value) });
}
