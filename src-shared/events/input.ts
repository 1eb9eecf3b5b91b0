import * as z from 'zod';
import { flag, json, number, text } from './fields.ts';

const inputValue = z.union([text, number, z.boolean(), z.array(text)]);

const inputField = z.object({
  name: text,
  label: text,
  description: text.optional(),
  /** `choice` takes one of `options`, and `choices` any number of them. */
  type: z.enum(['text', 'number', 'integer', 'boolean', 'choice', 'choices']),
  required: flag,
  default: inputValue.optional(),
  options: z.array(z.object({ value: text, label: text })).optional(),
  /** Bounds on a number, on the length of a text, or on how many are chosen. */
  min: number.optional(),
  max: number.optional(),
  format: text.optional(),
});

export const inputAnswer = z.object({
  /** `decline` is a no. `cancel` is no answer at all. */
  action: z.enum(['accept', 'decline', 'cancel']),
  /** By field name. A field that is left out gets its default. */
  values: z.record(text, inputValue).optional(),
});

export const inputEvents = {
  /**
   * An MCP server asks the user to fill in `fields`, or to open `url`. The run goes on waiting meanwhile. `for_call` is
   * absent when the server asks on behalf of one of its prompts.
   */
  input_requested: z.object({
    id: text,
    for_call: text.optional(),
    server: text,
    message: text,
    fields: z.array(inputField),
    url: text.optional(),
  }),
  /** `arguments` are the values that were sent. `withdrawn`: the call or the server stopped waiting. */
  input_answered: z.object({
    id: text,
    server: text,
    action: z.enum([...inputAnswer.shape.action.options, 'withdrawn']),
    arguments: json.optional(),
  }),
};

export type InputField = z.infer<typeof inputField>;
export type InputValue = z.infer<typeof inputValue>;
export type InputAnswer = z.infer<typeof inputAnswer>;
