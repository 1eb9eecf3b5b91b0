import type { Data, ProposedCall, SessionEvent, ToolFacts } from '#shared/events/index.ts';
import type { SessionState } from '#shared/session/state.ts';
import { SeenFiles } from '../workspace/seen-files.ts';
import { LoopWatch } from './guards/loop-watch.ts';
import { Spent } from './guards/spent.ts';

/** Where the loop stands, as a fold over the log. */
export class Progress {
  /** The calls of the latest reply, with their arguments. */
  proposed: ProposedCall[] = [];
  /** How the latest call went, for a piece that depends on it. Only a command that ran to its end has `failed`. */
  lastCall: 'succeeded' | 'failed' | 'unfinished' = 'unfinished';
  /** A question or a plan that a call has made, until the run ends with it. */
  handover: ToolFacts['handover'];
  /** What the user was last asked to allow. */
  lastApproval: Data<'approval_requested'> | undefined;
  /** A call may have changed something since the check command last ran. */
  unchecked = false;
  /** The check command has started and has not been seen to pass. */
  checkFailed = false;
  /** Commands have run since the model was last told that the shell is new. */
  shellHadState = false;
  /** The pending calls were written for a shell that is gone. */
  shellLostSinceReply = false;
  /** The pending calls were written for another directory than the one that the shell is in. */
  directoryLostSinceReply = false;
  /** Where the last command left the shell. Undefined for a new one. */
  shellCwd: string | undefined;
  /** The last event that changed what the model takes its shell to hold. */
  shellSeq = 0;
  /** What the run was doing last, for an error event. */
  stage = 'start';
  readonly spent = new Spent();
  readonly seenFiles = new SeenFiles();
  readonly loop = new LoopWatch();
  #checkCallId = '';

  apply(event: SessionEvent, state: SessionState): void {
    this.loop.apply(event);
    this.spent.apply(event, state);
    this.seenFiles.apply(event);
    if (event.kind === 'tool_finished') this.handover ??= event.data.handover;
    if (event.kind === 'final' || event.kind === 'user') this.handover = undefined;

    switch (event.kind) {
      case 'run_started':
        this.stage = 'start';
        // The user may have mended it meanwhile.
        this.unchecked ||= this.checkFailed;
        break;
      case 'model_started':
        this.stage = event.data.stage;
        break;
      case 'notice':
        if (event.data.topic !== 'new_shell') break;
        Object.assign(this, { shellHadState: false, shellLostSinceReply: true, shellSeq: event.seq });
        this.directoryLostSinceReply ||= (this.shellCwd ?? state.workspace) !== state.workspace;
        this.shellCwd = undefined;
        break;
      case 'reply':
        this.proposed = event.data.calls;
        this.shellLostSinceReply = this.directoryLostSinceReply = false;
        this.stage = 'tool';
        break;
      case 'approval_requested':
        this.lastApproval = event.data;
        break;
      case 'call_skipped':
        if (event.data.reason !== 'not_run') this.lastCall = 'unfinished';
        else if (this.lastCall === 'succeeded') this.lastCall = 'failed';
        break;
      case 'tool_started':
        this.lastCall = 'unfinished';
        this.unchecked = !event.data.check && (this.unchecked || event.data.effect !== 'none');
        if (event.data.check) this.#checkCallId = event.data.call_id;
        this.checkFailed ||= event.data.check === true;
        this.shellHadState ||= event.data.effect === 'command';
        if (event.data.effect === 'command') this.shellSeq = event.seq;
        break;
      case 'tool_finished':
        if (event.data.status !== 'running' && !event.data.cancelled) {
          if (event.data.status === 'ok' && !event.data.exit_code) this.lastCall = 'succeeded';
          else if (typeof event.data.exit_code === 'number') this.lastCall = 'failed';
        }
        if (event.data.call_id === this.#checkCallId)
          this.checkFailed = event.data.status !== 'ok' || Boolean(event.data.exit_code);
        else this.#followShell(event.data);
        break;
    }
  }

  #followShell({ cwd, shell_lost = false, directory_lost = false }: ToolFacts): void {
    this.shellCwd = cwd ?? this.shellCwd;
    this.shellLostSinceReply ||= shell_lost;
    this.directoryLostSinceReply ||= directory_lost;
  }
}
