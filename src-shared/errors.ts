/** Every failure that Belay expects. Anything else that is thrown is a bug and is reported as `Internal`. */
export type ErrorCode =
  // Model services
  | 'MissingKey'
  | 'BadKey'
  | 'NoCredit'
  | 'RateLimited'
  | 'Unavailable'
  | 'Rejected'
  | 'MalformedReply'
  | 'FirewallRefusal'
  | 'PromptTooLong'
  // Sessions
  | 'ContextOverflow'
  | 'SessionLocked'
  | 'DamagedLog'
  | 'NeedsReview'
  | 'WorkspaceMissing'
  | 'WorktreeMissing'
  | 'UnknownOutcome'
  | 'Storage'
  | 'Git'
  // Input
  | 'BadConfig'
  | 'BadRequest'
  | 'NotFound'
  | 'Internal';

/** A failure as it crosses a process boundary or enters the log. The message names the cause and the remedy. */
export interface Failure {
  code: ErrorCode;
  message: string;
}

export const coreStopped: Failure = { code: 'Unavailable', message: 'Belay’s core stopped before it answered.' };

export class BelayError extends Error implements Failure {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A failure that the model can act on, thrown while a call is planned or run. The message says what to do next. */
export class ToolError extends Error {}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What lies behind the "fetch failed" of a request, such as `connect ECONNREFUSED 127.0.0.1:3000`. */
export function causeOf(error: unknown): unknown {
  const inner = error instanceof AggregateError ? error.errors[0] : error instanceof TypeError && error.cause;
  return inner ? causeOf(inner) : error;
}

export function toFailure(error: unknown): Failure {
  const message = messageOf(error);
  if (error instanceof BelayError) return { code: error.code, message };
  if (hasCode(error, 'ENOSPC', 'EDQUOT', 'EFBIG')) {
    return { code: 'Storage', message: `The disk is full (${message}). Free some space, then continue.` };
  }
  if (hasCode(error, 'ENOENT') && message.includes('uv_cwd')) {
    return { code: 'WorkspaceMissing', message: 'The current folder has been deleted. Change to one that exists.' };
  }
  if (hasCode(error, 'EACCES', 'EPERM', 'EROFS', 'EIO', 'ENOTDIR')) {
    return { code: 'Storage', message: `A file could not be used (${message}).` };
  }
  return { code: 'Internal', message };
}
