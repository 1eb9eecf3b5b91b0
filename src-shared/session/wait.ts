import type { Data, Pause, SessionEvent } from '../events/index.ts';

/**
 * What a session needs from the user before it can go on. It is an event that ends the run, so it survives a restart
 * and never times out. The answer is another event, and a new run.
 */
export type Wait =
  | { kind: 'approval'; approval: Data<'approval_requested'> }
  /** The agent's question or plan, or a pause of Belay's own. */
  | { kind: 'pause'; text: string; pause: Pause };

export const pauseTitles: Record<Pause['reason'], string> = {
  ask: 'The agent has a question',
  plan: 'The plan is ready',
  unsure: 'The router is unsure',
  router_unavailable: 'The router cannot be used',
  loop: 'The agent is repeating itself',
  limit: 'A limit was reached',
  blocked: 'The agent needs something from you',
  check_failed: 'The check still fails',
};

export function waitAfter(wait: Wait | undefined, event: SessionEvent): Wait | undefined {
  switch (event.kind) {
    case 'approval_requested':
      return { kind: 'approval', approval: event.data };
    case 'final': {
      // JevSeek gives no reason, and pauses only to ask.
      const { status, summary, pause = { reason: 'ask' } } = event.data;
      return status === 'needs_input' ? { kind: 'pause', text: summary, pause } : undefined;
    }
    case 'approval_decided':
    case 'call_skipped':
    case 'tool_started':
    case 'tool_finished':
    case 'tool_uncertain':
      return wait?.kind === 'approval' && wait.approval.call_id === event.data.call_id ? undefined : wait;
    // A recovered log may have lost the answer, and then only later work shows that there was one.
    case 'run_started':
    case 'reply':
      return undefined;
    case 'user':
    case 'plan_approved':
    case 'error':
    case 'stopped':
      return wait?.kind === 'pause' ? undefined : wait;
    default:
      return wait;
  }
}

/** A call or a connection that waits for the user's yes or no. */
export type Approval = Data<'approval_requested' | 'connection_requested'>;
type Connection = Data<'connection_requested'>;

export function connectionsAfter(open: Connection[], event: SessionEvent): Connection[] {
  switch (event.kind) {
    case 'connection_requested':
      return [...open, event.data];
    case 'approval_decided':
    case 'connection_withdrawn':
      return open.filter(({ call_id }) => call_id !== event.data.call_id);
    // After a crash, these are all that says that the command is gone.
    case 'tool_uncertain':
    case 'job_ended':
      return open.filter(({ for_call }) => for_call !== event.data.call_id);
    default:
      return open;
  }
}

/** Whether the text of an ending is the agent's own. The other pauses are Belay's. */
export function isSpoken({ pause }: Pick<Data<'final'>, 'pause'>): boolean {
  return !pause || ['ask', 'plan', 'blocked', 'check_failed'].includes(pause.reason);
}

export function pendingPlan({ wait }: { wait?: Wait }): string | undefined {
  return wait?.kind === 'pause' && wait.pause.reason === 'plan' ? wait.text : undefined;
}

/** The message that sends a plan back. The user's edits go along, or they would be lost with that plan. */
export function planComments(comments: string, edited: string | undefined): string {
  return edited ? `${comments}\n\nMy edits so far:\n${edited}`.trim() : comments;
}

export function pendingApproval({ wait }: { wait?: Wait }): Data<'approval_requested'> | undefined {
  return wait?.kind === 'approval' ? wait.approval : undefined;
}

/** The agent has asked or offered something. Belay's own pauses are no questions: the user goes on when they like. */
export function isAsking(pause: Pause | undefined): boolean {
  return pause?.reason === 'ask' || pause?.reason === 'plan';
}

export function isQuestion(wait: Wait): boolean {
  return wait.kind === 'approval' || isAsking(wait.pause);
}
