import { type Call, type CallState, type Liveness, stateNow } from '#shared/session/calls.ts';

interface Outcome {
  label: string;
  tone?: 'working' | 'needs-you' | 'broken';
}

const running: Outcome = { label: 'Running', tone: 'working' };
const outcomes: Partial<Record<CallState, Outcome>> = {
  running,
  still_running: running,
  waiting: running,
  in_background: { label: 'Started in the background' },
  stopped: { label: 'Stopped' },
  unknown: { label: 'Outcome unknown', tone: 'needs-you' },
};

export function outcomeOf(call: Call, live: Liveness): Outcome {
  const { exitCode, signal, result } = call;
  const state = stateNow(call, live);
  if (state !== 'ran' && state !== 'failed') return outcomes[state] ?? { label: 'Not run' };
  if (result?.continues && result.status === 'running') return { label: 'The command was still running' };
  const tone = state === 'failed' ? 'broken' : undefined;
  if (signal) return { label: `Ended by ${signal}`, tone };
  // A pipeline can fail although its last command gives 0.
  if (state === 'failed' && !exitCode)
    return { label: exitCode === 0 ? 'Failed in an earlier stage of a pipeline' : 'Failed', tone };
  return { label: typeof exitCode === 'number' ? `Exit code ${exitCode}` : 'Done', tone };
}
