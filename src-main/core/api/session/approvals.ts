import type { Decision } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import { parseFolderRule } from '#shared/grants.ts';
import { type Approval, pendingApproval } from '#shared/session/wait.ts';
import { ruleProblem } from '#shared/settings.ts';
import { pendingCalls, skipCall, skipPending } from '../../agent/calls/pending.ts';
import { logStop } from '../../agent/run-session.ts';
import type { Session } from '../../log/session.ts';
import { withHomeFolder } from '../../platform/settings.ts';
import { keptToSandbox } from '../../policy/rules.ts';
import type { Belay } from '../../runtime/belay.ts';
import { isFolder } from '../../workspace/paths.ts';
import { allowRules } from '../../workspace/project.ts';
import { answerWait } from './work.ts';

/** Answers a call or a connection that waits. A call's answer starts a new run, and a connection's command just goes on. */
export function decide(belay: Belay, id: string, decision: Decision): Promise<void> {
  const { callId, approved, reason, folder } = decision;
  const connectionIn = ({ connections }: Session['state']): Approval | undefined =>
    connections?.find(({ call_id }) => call_id === callId);
  if (connectionIn(belay.state(id))) {
    return belay.session(id).write((session) => {
      const connection = connectionIn(session.state);
      if (!connection) throw new BelayError('BadRequest', 'That connection is no longer waiting.');
      record(belay, session, connection, decision);
    });
  }
  return answerWait(belay, id, undefined, (wait, open) => {
    const { session } = open;
    const approval = pendingApproval({ wait });
    const call = pendingCalls(open).find(({ call_id }) => call_id === callId);
    if (approval?.call_id !== callId || !call)
      throw new BelayError('BadRequest', 'That call is not waiting for approval.');
    record(belay, session, approval, decision);
    if (approved && !folder) return;
    const text = folder
      ? `Not run: the user gave the sandbox ${folder} instead. Run it again without outside_sandbox.`
      : `Not run: the user declined it.${reason ? ` Their reason: ${reason}` : ''}`;
    skipCall(session, call, 'declined', text, approval);
    skipPending(open, 'Not run: the user declined an earlier call of the same reply.');
  });
}

/** Stops the run, and with it a call that waits for approval, which is then never run. */
export async function stop(belay: Belay, id: string, { keepApproval = false }): Promise<void> {
  await belay.runtimeOf(id)?.stop();
  if (keepApproval || !pendingApproval(belay.state(id))) return;
  const runtime = belay.session(id);
  await runtime.write((session, open) => {
    if (pendingApproval(session.state) && !runtime.live.running) logStop(open, runtime.processes.shell);
  });
}

export function revokeRule(belay: Belay, id: string, rule: string): Promise<void> {
  return belay.session(id).write((session) => {
    const { rules = [] } = session.state;
    if (!rules.includes(rule))
      throw new BelayError('NotFound', `This session has no rule "${rule}". It has: ${rules.join(', ') || 'none'}.`);
    session.append('rule_revoked', { rule });
  });
}

function record(belay: Belay, session: Session, approval: Approval, decision: Decision): void {
  const { callId, approved, reason, always, folder } = decision;
  const rules = rulesToSave(approval, decision);
  const isForProject = always === 'project';
  if (rules.length > 0 && isForProject) allowRules(belay.home, session.state.project, rules);
  const for_session = (rules.length > 0 && !isForProject) || undefined;
  session.append('approval_decided', { call_id: callId, approved: approved && !folder, reason, rules, for_session });
}

function rulesToSave({ preview, rules: offered }: Approval, { approved, always, rules, folder }: Decision): string[] {
  const bad = (message: string): BelayError => new BelayError('BadRequest', message);
  if (folder) {
    if (preview.kind !== 'command' || !preview.outside)
      throw bad('Only a command that would leave the sandbox can be given a folder.');
    const path = parseFolderRule(`folder:${folder}`)?.path;
    if (!path || !isFolder(withHomeFolder(path))) throw bad(`There is no folder at ${folder}. Give its full path.`);
    return [`folder:${folder}`];
  }
  if (!approved || !always) return [];
  if (!rules) return offered;
  if (offered.length === 0) throw bad('No rule can cover this call, so it can only be allowed once.');
  const edited = [...new Set(rules.map((rule) => rule.trim()).filter(Boolean))];
  const problem = edited.map((rule) => !offered.includes(rule) && ruleProblem(rule, 'allow')).find(Boolean);
  if (problem || edited.length === 0) throw bad(problem || 'There is no rule to save.');
  return preview.kind === 'command' && preview.sandboxed ? edited.map(keptToSandbox) : edited;
}
