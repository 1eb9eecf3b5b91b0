import type { Receipt } from '#shared/events/index.ts';
import { bashTool } from '../tools/bash.ts';
import { execute } from './calls/execute.ts';
import { propose } from './calls/pending.ts';
import { toolContext } from './calls/tool-context.ts';
import type { Ending, Run } from './run.ts';

const checkTimeoutSeconds = 1800;

/** Ends the request with its receipt, unless the workspace's check fails: then the agent goes back to work. */
export async function finish(run: Run, ending: Ending): Promise<void> {
  const { session, progress, checkCommand } = run;
  let { pause } = ending;
  if (!pause && checkCommand && run.policy().mode !== 'read-only') {
    if (progress.unchecked) {
      if (!(await passesCheck(run, checkCommand))) return;
    } else if (progress.checkFailed) {
      // It answered again without changing anything, so running the check again would only go round in circles.
      pause = { reason: 'check_failed' };
    }
  }
  const status = pause ? 'needs_input' : 'completed';
  session.append('final', { status, summary: ending.text, pause, receipt: await receiptOf(run), ...ending.extras });
}

/** The user named this command, so it needs no approval. It gets a new shell, where no `cd` or alias of the agent's holds. */
async function passesCheck(run: Run, command: string): Promise<boolean> {
  const { session, progress } = run;
  await run.secretFiles.catchUp({ forCommand: true });
  const shell = run.newShell();
  try {
    for (const call of propose(session, [{ tool: 'bash', arguments: { command, timeout: checkTimeoutSeconds } }])) {
      const plan = await bashTool(shell).plan(call.arguments, toolContext(run, call));
      await execute(run, [{ call, plan, check: true }]);
      if (shell.commandRunning) session.append('command_ended', { call_id: call.call_id, exit_code: null });
    }
  } finally {
    await shell.close();
  }
  run.signal.throwIfAborted();
  if (!progress.checkFailed) return true;
  const text =
    "[The workspace's check did not pass, so your answer was not given. Fix the cause, or say why you cannot.]";
  session.append('notice', { topic: 'check', text });
  return false;
}

/** The log's receipt, after a last look at the disk, with each file's changes taken together. */
async function receiptOf({ session, changes }: Run): Promise<Receipt> {
  const { folder, state } = session;
  const whyUnseen = state.receipt.check && (await changes.settle(session, { thorough: true }));
  const { since, ...receipt } = state.receipt;
  if (whyUnseen) receipt.untracked ??= whyUnseen;
  if (!since) return receipt;
  const { listFiles } = await import('../changes/changes.ts');
  const files = listFiles({ folder, workspace: state.workspace, since: since - 1 })
    .filter(({ undone, kind }) => !undone && kind !== 'folder')
    .sort((a, b) => Number(a.ignored ?? 0) - Number(b.ignored ?? 0))
    .map(({ path, added, removed, status }) => ({ path, added, removed, ...(status !== 'edited' && { status }) }));
  return { ...receipt, files };
}
