import * as z from 'zod';
import type { Data, InputField, InputValue, SessionEvent } from '../events/index.ts';

// An MCP server's questions to the user: which are open, and what counts as an answer in every front end.

export type InputRequest = Data<'input_requested'>;

const formats = new Map<string | undefined, [schema: z.ZodType, example: string]>([
  ['email', [z.email({ pattern: z.regexes.unicodeEmail }), 'an email address']],
  ['uri', [z.url(), 'an address such as https://example.com']],
  ['date', [z.iso.date(), 'a date such as 2030-12-31']],
  ['date-time', [z.iso.datetime({ offset: true }), 'a time such as 2030-12-31T09:30:00Z']],
]);

export function inputsAfter(open: InputRequest[], event: SessionEvent): InputRequest[] {
  switch (event.kind) {
    case 'input_requested':
      return [...open, event.data];
    case 'input_answered':
      return open.filter(({ id }) => id !== event.data.id);
    // After a crash, these are all that says that nothing waits any more.
    case 'tool_uncertain':
    case 'run_started':
      return [];
    default:
      return open;
  }
}

export function inputTitle({ server, url }: InputRequest): string {
  return `The MCP server “${server}” asks ${url ? 'you to open a page' : 'you'}`;
}

/** What the user typed into a field, as a number where one is wanted. An empty field has no value. */
export function typedValue({ type }: InputField, typed: string): InputValue | undefined {
  if (typed.trim() === '') return undefined;
  return (type === 'number' || type === 'integer') && Number.isFinite(Number(typed)) ? Number(typed) : typed;
}

/** What is wrong with a value, as a sentence. With none given, the field's default is judged. */
export function inputProblem(field: InputField, given: InputValue | undefined): string | undefined {
  const value = given ?? field.default;
  if (value === undefined) return field.required ? `${field.label} is needed.` : undefined;
  const expected = expectation(field, value);
  return expected && `${field.label} must be ${expected}.`;
}

function expectation({ type, options = [], min, max, format }: InputField, value: InputValue): string | undefined {
  const isOffered = (picked: unknown): boolean => options.some((option) => option.value === picked);
  const labels = options.map(({ label }) => label).join(', ');
  const bounds = (size: number, unit = ''): string | undefined => {
    if (min !== undefined && size < min) return `at least ${min}${unit}`;
    return max !== undefined && size > max ? `at most ${max}${unit}` : undefined;
  };
  switch (type) {
    case 'boolean':
      return typeof value === 'boolean' ? undefined : 'yes or no';
    case 'choice':
      return isOffered(value) ? undefined : `one of ${labels}`;
    case 'choices':
      return Array.isArray(value) && value.every(isOffered) ? bounds(value.length, ' of these') : `some of ${labels}`;
    case 'integer':
      return Number.isInteger(value) ? bounds(Number(value)) : 'a whole number';
    case 'number':
      return typeof value === 'number' ? bounds(value) : 'a number';
    case 'text': {
      if (typeof value !== 'string') return 'text';
      const [schema, example] = formats.get(format) ?? [];
      return schema?.safeParse(value).error ? example : bounds([...value].length, ' characters long');
    }
  }
}
