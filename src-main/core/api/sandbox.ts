import type { Handlers } from '#shared/api/method.ts';
import type { sandboxMethods } from '#shared/api/sandbox.ts';

export function sandboxHandlers(): Handlers<typeof sandboxMethods> {
  return { 'sandbox.status': () => ({ state: 'off' }) };
}
