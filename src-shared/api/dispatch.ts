import * as z from 'zod';
import { BelayError, toFailure } from '../errors.ts';
import type { Handlers, MethodSpec } from './method.ts';
import type { Reply } from './table.ts';

/** Checks a request against its row of `table` and runs its handler. It never throws. */
export async function dispatch<Table extends Record<string, MethodSpec>>(
  table: Table,
  handlers: Handlers<Table>,
  method: string,
  input: unknown,
): Promise<Reply> {
  try {
    const spec = Object.hasOwn(table, method) ? table[method] : undefined;
    if (!spec) throw new BelayError('BadRequest', `There is no method named ${method}.`);
    const parsed = spec.input.safeParse(input);
    if (!parsed.success) throw new BelayError('BadRequest', z.prettifyError(parsed.error));
    // The compiler cannot link a row to its handler through a string; the shared key does.
    const handler = handlers[method] as (input: unknown) => unknown;
    return { ok: true, value: await handler(parsed.data) };
  } catch (error) {
    return { ok: false, failure: toFailure(error) };
  }
}
