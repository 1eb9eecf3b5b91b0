import { useShallow } from 'zustand/shallow';
import { underwayCalls } from '#shared/session/state.ts';
import { useSession } from './session-store.ts';

export interface RunningCommand {
  callId: string;
  text: string;
  awaitsInput: boolean;
}

/** The command that the agent's shell is running, if there is one. */
export function useForegroundCommand(): RunningCommand | undefined {
  return useSession(
    useShallow(({ state, live }) => {
      const call = underwayCalls(state).find(({ effect }) => effect === 'command');
      if (!call || !(live.running || live.commandRunning)) return undefined;
      return { callId: call.id, text: call.target, awaitsInput: call.state === 'waiting' };
    }),
  );
}
