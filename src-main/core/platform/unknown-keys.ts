import * as z from 'zod';
import { isObject } from './json.ts';

/** Editors read the first, and people put comments under the second. */
const keysForOthers = ['$schema', '//'];

/** One sentence for each key in `value`, at any depth, that `schema` would silently drop. */
export function unknownKeys(schema: z.core.$ZodType, value: unknown, path: PropertyKey[] = []): string[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) {
    return unknownKeys(schema.unwrap(), value, path);
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.flatMap((item, index) => unknownKeys(schema.element, item, [...path, index]));
  }
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (schema instanceof z.ZodRecord) return unknownKeys(schema.valueType, item, [...path, key]);
    if (!(schema instanceof z.ZodObject) || keysForOthers.includes(key)) return [];
    if (Object.hasOwn(schema.shape, key)) return unknownKeys(schema.shape[key], item, [...path, key]);
    return `${z.core.toDotPath([...path, key])}: there is no such setting. ${advice(key, Object.keys(schema.shape))}`;
  });
}

function advice(key: string, known: string[]): string {
  const letters = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const meant = known.find((name) => letters(name) === letters(key));
  return meant ? `Did you mean "${meant}"?` : `Known here: ${known.join(', ')}.`;
}
