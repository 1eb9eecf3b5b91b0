import { SdkErrorCode, SdkHttpError, SseError } from '@modelcontextprotocol/client';
import { causeOf, hasCode, messageOf } from '#shared/errors.ts';

/** The HTTP status that a failure stands for, or 0. */
export function statusOf(error: unknown): number {
  if (error instanceof SdkHttpError) return error.status;
  return (error instanceof SseError && error.code) || 0;
}

/** No connection was made, so nothing was sent. */
export function isUnreachable(error: unknown): boolean {
  return error instanceof Error && hasCode(error.cause, 'ECONNREFUSED', 'ENOTFOUND');
}

/** A failure in words that name the remedy. */
export function explain(error: unknown): string {
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    return `The server refused access (HTTP ${status}). Check the token in its "headers", or what your account may do.`;
  }
  if (hasCode(error, SdkErrorCode.RequestTimeout)) return 'The server did not answer in time.';
  const cause = causeOf(error);
  return cause === error ? messageOf(error) : `The server could not be reached (${messageOf(cause)}).`;
}
