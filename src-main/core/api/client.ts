import type { CorePushes } from '#shared/api/table.ts';
import { BelayError, ToolError } from '#shared/errors.ts';

/** One front end, as the handlers see it. */
export interface Client {
  push<Name extends keyof CorePushes>(name: Name, payload: CorePushes[Name]): void;
  /** It gets the events of every session, each as it happens, and not only batches for those that it has opened. */
  followsAll: boolean;
  /** Aborted when the front end has gone. */
  signal: AbortSignal;
  /** For what has to be ended then. */
  onClose(end: () => unknown): void;
}

/** The shell and the preview word their refusals for the model; here they answer the user. */
export async function asRequest<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof ToolError ? new BelayError('BadRequest', error.message) : error;
  }
}
