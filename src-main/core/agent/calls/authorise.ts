import type { ApprovalPreview } from '#shared/events/index.ts';
import type { Secrets } from '../../platform/secrets.ts';
import { sha256 } from '../../platform/text.ts';
import type { Access } from '../../policy/access.ts';
import { judge, type Policy, type Verdict } from '../../policy/judge.ts';
import { questionTool } from '../../tools/question.ts';
import type { Run } from '../run.ts';
import { identify, isApproved, skipCall } from './pending.ts';
import { failing, type PlannedCall } from './planned.ts';
import { withUndoConcern } from './track-changes.ts';

/** The call as it may run, or else how to log that it is refused or has to ask. */
export async function authorise(run: Run, planned: PlannedCall): Promise<PlannedCall | { settle(): void }> {
  const { session, progress } = run;
  const { call, plan } = planned;
  const refuse = (text: string): { settle(): void } => ({
    settle: () => skipCall(session, call, 'refused', text, plan),
  });
  if (planned.refusal) return refuse(planned.refusal);
  if (run.unattended && call.tool === questionTool.name) {
    return refuse('Not asked: this run is unattended. Decide for yourself, and say in your answer what you assumed.');
  }
  const sandbox = await sandboxFor(run, plan.access);
  const verdict = await withUndoConcern(run, planned, await judge(plan.access, { ...run.policy(), sandbox }));
  if (verdict.kind === 'refuse') return refuse(verdict.reason);

  const shown = isApproved(session, call) ? progress.lastApproval : undefined;
  if ((plan.usesShellState || shown?.uses_shell_state) && progress.shellLostSinceReply) {
    const text =
      'Not run: the shell has been replaced since you wrote this, and it may rely on variables or functions of the old one. Set them again in the same command.';
    return { call, plan: failing(plan.target, text) };
  }

  // The user agreed to what they saw, and it may have been hours ago.
  const fingerprint = sha256(JSON.stringify([plan.access, plan.change]));
  if (shown && shown.fingerprint !== fingerprint) {
    const text = 'Not run: the file or the directory changed while approval was awaited. Look at it again.';
    return { call, plan: failing(plan.target, text) };
  }
  if (plan.access.kind === 'command' && progress.directoryLostSinceReply) {
    const text =
      'Not run: the shell has left the directory that you wrote this for. Give it again, with any cd that it needs.';
    return { call, plan: failing(plan.target, text) };
  }
  if (verdict.kind === 'run') return { ...planned, unprompted: verdict.unprompted };

  if (shown && covers(shown.preview, verdict, session.secrets)) return planned;
  const { reason, preview, rules } = verdict;
  if (run.unattended) {
    return refuse(
      `Not run: it needs approval, and this run is unattended. ${reason} Go on without it, and say what is left.`,
    );
  }
  const approval = {
    ...identify(call, plan),
    reason: shown ? `What this would do has changed since you allowed it. ${reason}` : reason,
    preview,
    // A rule is kept in the settings, where no secret belongs.
    rules: rules.every((rule) => session.secrets.redact(rule) === rule) ? rules : [],
    fingerprint,
    uses_shell_state: plan.usesShellState || undefined,
  };
  return { settle: () => session.append('approval_requested', approval) };
}

async function sandboxFor({ sandbox }: Run, access: Access): Promise<Policy['sandbox']> {
  if (access.kind === 'command') return sandbox.forPolicy();
  return access.kind === 'input' && access.sandboxed ? { uncovered: sandbox.uncovered } : undefined;
}

/** Whether an approval still fits its call: it showed every risk, and promised no sandbox that has gone since. */
function covers(shown: ApprovalPreview, { preview, risks = [] }: Verdict & { kind: 'ask' }, secrets: Secrets): boolean {
  if (shown.kind !== 'command' || preview.kind !== 'command') return true;
  const concerns = shown.parts.map(({ concern }) => concern).join(' ');
  return (!shown.sandboxed || !!preview.sandboxed) && risks.every((risk) => concerns.includes(secrets.redact(risk)));
}
