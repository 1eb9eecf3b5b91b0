import { randomBytes } from 'node:crypto';
import type { Data, ProposedCall, ReplyExtras } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { isPending } from '#shared/session/calls.ts';
import type { Session } from '../../log/session.ts';
import type { Plan } from '../../tools/tool.ts';
import type { OpenSession } from '../run.ts';

// Calls that are in the log and have not started.

/** How events name a call, once it has been planned. */
type Named = Pick<Plan, 'tool' | 'target'>;

const maxTargetLength = 2000;

/** Logs calls as pending. They run as they were logged, which is masked. */
export function propose(
  session: Session,
  calls: Omit<ProposedCall, 'call_id'>[],
  text = '',
  extras?: ReplyExtras,
): ProposedCall[] {
  const identified = calls.map((call) => ({ call_id: randomBytes(8).toString('hex'), ...call }));
  return session.append('reply', { text, calls: identified, ...extras }).data.calls;
}

export function pendingCalls({ session, progress }: Pick<OpenSession, 'session' | 'progress'>): ProposedCall[] {
  const ids = new Set(session.state.calls.filter(isPending).map(({ id }) => id));
  return progress.proposed.filter(({ call_id }) => ids.has(call_id));
}

export function isApproved({ state }: Session, { call_id }: ProposedCall): boolean {
  return state.calls.some((call) => call.id === call_id && call.state === 'approved');
}

export function skipCall(
  session: Session,
  call: ProposedCall,
  reason: Data<'call_skipped'>['reason'],
  text: string,
  named?: Named,
): void {
  session.append('call_skipped', { ...identify(call, named), reason, text });
}

export function skipPending(open: Pick<OpenSession, 'session' | 'progress'>, text: string): void {
  for (const call of pendingCalls(open)) skipCall(open.session, call, 'not_run', text);
}

/** A call that was never planned is named by its most telling argument. */
export function identify(
  { call_id, tool, arguments: input }: ProposedCall,
  plan?: Named,
): { call_id: string; tool: string; target: string } {
  const telling = [input.command, input.pattern, input.path, ...Object.values(input)];
  const target = plan?.target ?? telling.find((value) => typeof value === 'string') ?? '';
  return { call_id, tool: plan?.tool ?? tool, target: clip(target, maxTargetLength) };
}
