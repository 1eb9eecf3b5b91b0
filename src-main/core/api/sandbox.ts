import type { Handlers } from '#shared/api/method.ts';
import type { sandboxMethods } from '#shared/api/sandbox.ts';
import type { Belay } from '../runtime/belay.ts';
import { availability, isSwitchedOff } from '../sandbox/availability.ts';

export function sandboxHandlers(belay: Belay): Handlers<typeof sandboxMethods> {
  return {
    'sandbox.status': async ({ id, workspace }) => {
      const runtime = id ? belay.runtimeOf(id) : undefined;
      if (isSwitchedOff(belay.env, runtime?.options ?? belay.sessionOptions)) return { state: 'off' };
      const status = await availability(await belay.environment(), id ? belay.state(id).workspace : workspace);
      return status.state === 'on' ? { ...status, uncovered: runtime?.processes.sandbox?.uncovered } : status;
    },
  };
}
