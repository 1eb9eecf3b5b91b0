import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Reach, StartFacts } from '#shared/events/index.ts';
import { checksOf } from '#shared/session/receipt.ts';
import { underwayCalls } from '#shared/session/state.ts';
import { checksIn } from '../../changes/checks.ts';
import { failedCheckIn } from '../../changes/failed-tests.ts';
import { foldersAbove } from '../../changes/file-state.ts';
import { reachOf } from '../../changes/reach.ts';
import type { ToolResult } from '../../log/call.ts';
import type { Verdict } from '../../policy/judge.ts';
import type { Run } from '../run.ts';
import { isApproved } from './pending.ts';
import type { CallObserver, PlannedCall } from './planned.ts';

/** Puts on record what a call does to files, and which checks it runs. */
export const trackChanges: CallObserver = {
  async before(run, planned): Promise<StartFacts | undefined> {
    const { session, changes, signal, checkCommand } = run;
    const { access, change } = planned.plan;
    const root = session.state.workspace;
    if (change && !isAbsolute(change.path)) {
      changes.beforeWrite(change.path);
      const missing = foldersAbove(change.path).filter((folder) => !existsSync(join(root, folder)));
      return missing.length > 0 ? { new_folders: missing } : undefined;
    }
    if (!mayChangeAnything(run, planned)) return undefined;
    const known = checksOf(session.state.receipt).map(({ name }) => name);
    const checks = access.kind === 'command' ? await checksIn({ ...access, known }, root, checkCommand) : [];
    const reach = await reachOfCall(run, planned);
    const needsDisk = runsUnseen(run, planned);
    return {
      ...(await changes.beforeCall(session, planned.call.call_id, signal, needsDisk)),
      ...(checks.length > 0 && { checks }),
      ...(reach && { reach }),
    };
  },

  async after({ session, changes }, { call, plan }, result): Promise<ToolResult> {
    if (plan.change) await changes.afterWrite();
    const lines = await changes.afterCall(session, call.call_id, result.continues);
    const own = checksOf(session.state.receipt).filter(({ call_id }) => call_id === (result.continues ?? call.call_id));
    const isOutput = call.tool === 'bash' || own.length > 0;
    const failed_check = isOutput ? await failedCheckIn(result.text, plan.target, own) : undefined;
    const text = [result.text, ...lines.map((line) => `[${line}]`)].join('\n');
    return { ...result, text, ...(failed_check && { failed_check }) };
  },
};

async function reachOfCall(run: Run, { plan: { access, isRemote } }: PlannedCall): Promise<Reach | undefined> {
  if (access.kind === 'mcp') return isRemote || access.onlyReads ? { nothing: true } : undefined;
  if (access.kind !== 'command') return undefined;
  if (run.policy().mode === 'read-only' && (await run.sandbox.isOn())) return { nothing: true };
  return reachOf(access, run.session.state.workspace, access.command.trim() === run.checkCommand?.trim());
}

/** A command that may change files, and that the user has neither been shown nor named as the check. */
function runsUnseen({ session }: Run, { call, plan, unprompted, check }: PlannedCall): boolean {
  return plan.access.kind === 'command' && !unprompted && !check && !isApproved(session, call);
}

/** A command says when it could not be undone. If that is because the disk is full, it asks whatever the mode. */
export async function withUndoConcern(run: Run, planned: PlannedCall, verdict: Verdict): Promise<Verdict> {
  const { session, changes, signal } = run;
  const { access } = planned.plan;
  if (access.kind !== 'command' || verdict.kind === 'refuse') return verdict;
  if (verdict.kind === 'ask') {
    const problem = changes.knownProblem;
    return problem ? { ...verdict, reason: `${verdict.reason} It cannot be undone. ${problem}` } : verdict;
  }
  const isUnseen = !run.parent && runsUnseen(run, { ...planned, unprompted: verdict.unprompted });
  const problem = isUnseen && (await changes.diskProblem(session, planned.call.call_id, signal));
  if (!problem) return verdict;
  const preview = { kind: 'command', command: access.command, cwd: access.cwd } as const;
  return {
    kind: 'ask',
    reason: `This command cannot be undone. ${problem}`,
    preview: { ...preview, parts: [] },
    rules: [],
  };
}

function mayChangeAnything({ session, parent }: Run, { call, plan: { access } }: PlannedCall): boolean {
  // An exploration's commands cannot write, so whatever changes meanwhile is someone else's work.
  if (parent) return false;
  // Waiting for a command has no effect of its own, but the command goes on working meanwhile.
  const isWait = call.tool === 'bash' && underwayCalls(session.state).some(({ effect }) => effect === 'command');
  return ['command', 'input', 'page', 'mcp'].includes(access.kind) || isWait;
}
