import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { StartFacts } from '#shared/events/index.ts';
import { underwayCalls } from '#shared/session/state.ts';
import { checksIn } from '../../changes/checks.ts';
import { foldersAbove } from '../../changes/file-state.ts';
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
    const checks = access.kind === 'command' ? await checksIn(access, root, checkCommand) : [];
    const needsDisk = runsUnseen(run, planned);
    return {
      ...(await changes.beforeCall(session, planned.call.call_id, signal, needsDisk)),
      ...(checks.length > 0 && { checks }),
    };
  },

  async after({ session, changes }, { call, plan }, result): Promise<ToolResult> {
    if (plan.change) await changes.afterWrite();
    const lines = await changes.afterCall(session, call.call_id, result.continues);
    return lines.length > 0
      ? { ...result, text: [result.text, ...lines.map((line) => `[${line}]`)].join('\n') }
      : result;
  },
};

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
