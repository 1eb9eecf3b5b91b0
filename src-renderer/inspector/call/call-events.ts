import type { EventOf, SessionEvent } from '#shared/events/index.ts';

/** What the loaded events say about one call. */
export interface CallEvents {
  callId: string;
  tool: string;
  target: string;
  lastSeq?: number;
  started?: EventOf<'tool_started'>;
  /** For a command that was left running, the latest call that waited for it. */
  finished?: EventOf<'tool_finished'>;
  ended?: EventOf<'command_ended' | 'tool_uncertain'>;
  /** Why it was not run. */
  skipped?: string;
}

export function callsIn(events: SessionEvent[]): CallEvents[] {
  const calls = new Map<string, CallEvents>();
  const note = (callId: string | undefined, lastSeq: number, facts: Partial<CallEvents>): void => {
    const known = callId && calls.get(callId);
    if (known) Object.assign(known, facts, { lastSeq });
  };
  for (const event of events) {
    const { kind, seq } = event;
    if (kind === 'tool_started' || kind === 'tool_finished' || kind === 'call_skipped') {
      const { call_id: callId, tool, target } = event.data;
      if (!calls.has(callId)) calls.set(callId, { callId, tool, target });
    }
    if (kind === 'tool_started') note(event.data.call_id, seq, { started: event });
    if (kind === 'call_skipped') note(event.data.call_id, seq, { skipped: event.data.text });
    if (kind === 'command_ended' || kind === 'tool_uncertain') note(event.data.call_id, seq, { ended: event });
    if (kind === 'tool_finished')
      for (const id of [event.data.call_id, event.data.continues]) note(id, seq, { finished: event });
  }
  return [...calls.values()];
}

interface Outcome {
  label: string;
  tone?: 'working' | 'needs-you' | 'broken';
}

/** `isAlive`: the session's run or its foreground command still runs. */
export function outcomeOf({ started, finished, ended, skipped }: CallEvents, isAlive: boolean): Outcome {
  const unknown: Outcome = { label: 'Outcome unknown', tone: 'needs-you' };
  if (skipped !== undefined) return { label: 'Not run' };
  if (ended?.kind === 'tool_uncertain') return unknown;
  if (ended) return ended.data.exit_code === null ? { label: 'Ended with no exit code' } : exited(ended.data.exit_code);
  if (!finished)
    return started ? (isAlive ? { label: 'Running', tone: 'working' } : unknown) : { label: 'From the saved record' };

  const { status, cancelled, signal, job, exit_code, continues, call_id } = finished.data;
  if (status === 'running' && continues && call_id === started?.data.call_id)
    return { label: 'The command was still running' };
  if (status === 'running') return isAlive ? { label: 'Running', tone: 'working' } : unknown;
  if (cancelled) return { label: 'Stopped' };
  if (signal) return { label: `Ended by ${signal}`, tone: 'broken' };
  if (job && status === 'ok') return { label: 'Started in the background' };
  if (typeof exit_code === 'number') return exited(exit_code);
  return status === 'ok' ? { label: 'Done' } : { label: 'Failed', tone: 'broken' };
}

function exited(code: number): Outcome {
  return { label: `Exit code ${code}`, tone: code === 0 ? undefined : 'broken' };
}
