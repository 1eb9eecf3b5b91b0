import * as z from 'zod';

/** One row of the IPC table. The input is checked at run time; the output is our own, so its type is enough. */
export interface MethodSpec<Schema extends z.ZodType = z.ZodType, Result = unknown> {
  input: Schema;
  output?: Result;
}

export function takes<Shape extends z.ZodRawShape>(
  shape: Shape,
): { gives: <Result = void>() => MethodSpec<z.ZodObject<Shape>, Result> } {
  return { gives: () => ({ input: z.strictObject(shape) }) };
}

/** The functions that serve one part of the table. */
export type Handlers<Table extends Record<string, MethodSpec>> = {
  [Name in keyof Table]: Table[Name] extends MethodSpec<infer Schema, infer Result>
    ? (input: z.output<Schema>) => Result | Promise<Result>
    : never;
};

/** The second part is an exploration's. */
export const sessionId = z.string().regex(/^[0-9a-f]{32}(-[0-9a-f]{16})?$/);
/** Call ids name files in the session folder, so they cannot hold a path. */
export const callId = z.string().regex(/^[\w-]{1,128}$/);
