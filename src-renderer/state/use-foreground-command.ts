import { useShallow } from 'zustand/shallow';
import { effectOf } from '#shared/session/state.ts';
import { useSession } from './session-store.ts';

export interface RunningCommand {
  callId: string;
  text: string;
  awaitsInput: boolean;
}

/** The command that the agent's shell is running, if there is one. */
export function useForegroundCommand(): RunningCommand | undefined {
  return useSession(
    useShallow(({ state, live, events }) => {
      const started = state.openCalls.find(({ data }) => effectOf(data) === 'command');
      if (!started || !(live.running || live.commandRunning)) return undefined;
      const { call_id: callId, target: text } = started.data;
      const latest = events.findLast(
        (event) =>
          event.seq <= started.seq ||
          (event.kind === 'tool_finished' && (event.data.continues ?? event.data.call_id) === callId),
      );
      return { callId, text, awaitsInput: latest?.kind === 'tool_finished' && latest.data.awaits_input === true };
    }),
  );
}
