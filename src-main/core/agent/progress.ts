import type { Data, FileChange, ProposedCall, SessionEvent } from '#shared/events/index.ts';
import type { SessionState } from '#shared/session/state.ts';
import { LoopWatch } from './loop-watch.ts';

/** Where the loop stands, as a fold over the log. */
export class Progress {
  /** Proposed, and neither started nor skipped. */
  pendingCalls: ProposedCall[] = [];
  /** The user's answer about the first pending call, and the fingerprint of what they were shown. */
  decision: (Data<'approval_decided'> & { fingerprint: string }) | undefined;
  /** Since the request began, or since the user let it go past a limit. */
  spent = nothingSpent();
  /** A call may have changed something since the check command last ran. */
  unchecked = false;
  /** The check command has started and has not been seen to pass. */
  checkFailed = false;
  /** Commands have run since the model was last told that the shell is new. */
  shellHadState = false;
  /** What the run was doing last, for an error event. */
  stage = 'start';
  /** When the requests that are now active began, when each of their commands ran, and what their edits changed. */
  scope = { since: 0, commands: new Map<string, { from: number; to: number }>(), changes: [] as FileChange[] };
  readonly loop = new LoopWatch();
  #checkCallId = '';
  #fingerprint = '';
  #lastTimeInRun: number | undefined;

  apply(event: SessionEvent, state: SessionState): void {
    this.loop.apply(event);
    // Time spent waiting for the user, or lying dead after a crash, is not work.
    if (this.#lastTimeInRun && event.kind !== 'run_started')
      this.spent.minutes += (event.time - this.#lastTimeInRun) / 60;
    this.#lastTimeInRun = state.inRun ? event.time : undefined;

    switch (event.kind) {
      case 'user':
        if (state.requests.at(-2)?.state !== 'active')
          this.scope = { since: event.time, commands: new Map(), changes: [] };
        if (!event.data.steering) this.spent = nothingSpent();
        break;
      case 'final':
        if (event.data.pause?.reason === 'limit') this.spent = nothingSpent();
        break;
      case 'run_started':
        this.stage = 'start';
        // The user may have mended it meanwhile.
        this.unchecked ||= this.checkFailed;
        break;
      case 'model_started':
        this.stage = event.data.stage;
        break;
      case 'usage':
        this.spent.costUsd += event.data.cost_usd ?? 0;
        break;
      case 'notice':
        this.spent.warnedAt = event.data.share ?? this.spent.warnedAt;
        if (event.data.topic === 'new_shell') this.shellHadState = false;
        break;
      case 'reply':
        this.pendingCalls = event.data.calls;
        this.spent.steps++;
        this.stage = 'tool';
        break;
      case 'approval_requested':
        this.#fingerprint = event.data.fingerprint;
        break;
      case 'approval_decided':
        this.decision = { ...event.data, fingerprint: this.#fingerprint };
        break;
      case 'tool_started':
        this.unchecked = !event.data.check && (this.unchecked || event.data.effect !== 'none');
        if (event.data.check) this.#checkCallId = event.data.call_id;
        this.checkFailed ||= event.data.check === true;
        if (event.data.effect === 'command')
          this.scope.commands.set(event.data.call_id, { from: event.time, to: Infinity });
        this.shellHadState ||= event.data.effect === 'command';
        this.#settle(event.data.call_id);
        break;
      case 'command_ended':
        this.#endCommand(event.data.call_id, event.time);
        break;
      case 'tool_finished':
        if (event.data.change) this.scope.changes.push(event.data.change);
        if (event.data.status !== 'running') this.#endCommand(event.data.continues ?? event.data.call_id, event.time);
        if (event.data.call_id === this.#checkCallId) this.checkFailed = event.data.status !== 'ok';
        this.#settle(event.data.call_id);
        break;
      case 'call_skipped':
        this.#settle(event.data.call_id);
        break;
    }
  }

  #endCommand(callId: string, time: number): void {
    const span = this.scope.commands.get(callId);
    if (span) span.to = time;
  }

  #settle(callId: string): void {
    this.pendingCalls = this.pendingCalls.filter(({ call_id }) => call_id !== callId);
    this.decision = undefined;
  }
}

function nothingSpent(): { steps: number; minutes: number; costUsd: number; warnedAt: number } {
  return { steps: 0, minutes: 0, costUsd: 0, warnedAt: 0 };
}
