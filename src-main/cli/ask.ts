import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Connection, readText } from '#core/api/index.ts';
import type { Decision } from '#shared/api/sessions.ts';
import type { Wait } from '#shared/session/wait.ts';
import { type Approval, describeApproval, describeRules } from './approval.ts';
import type { Output } from './output.ts';

/**
 * Asks what the session waits for, and passes the answer on. Silence is no answer: Ctrl-C or the end of input leaves it
 * waiting. Returns whether it was answered.
 */
export async function askOnTerminal(api: Connection, id: string, wait: Wait, output: Output): Promise<boolean> {
  if (wait.kind === 'approval') {
    const decision = await askApproval(wait.approval, output);
    if (decision) await api.call('session.decide', { id, ...decision });
    return decision !== undefined;
  }
  const { reason, answers = [] } = wait.pause;
  if (reason !== 'ask' && reason !== 'plan') return false;
  output.note(`\n${wait.text}\n`);
  if (reason === 'plan') return askPlan(api, id, wait.text, output);

  const prompt = answers.length > 0 ? 'A number, or your own answer: ' : 'Your answer: ';
  const text = await readLine(prompt, (line) => (/^\d+$/.test(line) && answers[Number(line) - 1]) || line || undefined);
  if (text) await api.call('session.send', { id, text });
  return text !== undefined;
}

export function askApproval(approval: Approval, output: Output, signal?: AbortSignal): Promise<Decision | undefined> {
  const canSave = approval.rules.length > 0;
  const saves = canSave ? `\n"Always" saves for this project: ${describeRules(approval)}` : '';
  output.note(`\n${describeApproval(approval)}${saves}`);
  return readLine(
    `Allow? y (once), ${canSave ? 'a (always), ' : ''}n [reason]: `,
    (line) => {
      const decision = { callId: approval.call_id, saveRules: canSave && /^a(lways)?$/i.test(line) };
      if (decision.saveRules || /^y(es)?$/i.test(line)) return { ...decision, approved: true };
      // As in "n", or "no, use the test database".
      const refusal = /^no?\b[\s,:]*(.+)?$/i.exec(line);
      return refusal ? { ...decision, approved: false, reason: refusal[1] } : undefined;
    },
    signal,
  );
}

async function askPlan(api: Connection, id: string, offered: string, output: Output): Promise<boolean> {
  for (let plan = offered; ; ) {
    const line = await readLine('Approve? y, e (edit), or comments to send it back: ', (typed) => typed || undefined);
    if (line === undefined) return false;
    if (/^e(dit)?$/i.test(line)) {
      plan = editText(plan) ?? plan;
      output.note(plan === offered ? 'The plan is unchanged.' : `\n${plan}\n`);
      continue;
    }
    if (/^y(es)?$/i.test(line)) await api.call('session.approvePlan', { id, text: plan });
    else await api.call('session.send', { id, text: plan === offered ? line : `${line}\n\nMy edits so far:\n${plan}` });
    return true;
  }
}

/** Opens the user's editor. Gives nothing if that fails or the text is emptied. */
function editText(text: string): string | undefined {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  try {
    writeFileSync(join(folder, 'plan.md'), text);
    // The variable may hold arguments, as in "code --wait", so a shell has to read it.
    const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
    const { status } = spawnSync(`${editor} plan.md`, { cwd: folder, shell: true, stdio: [0, 2, 2] });
    return (status === 0 && readText(join(folder, 'plan.md'))?.trim()) || undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Asks again until `read` makes something of a line. */
async function readLine<Answer>(
  prompt: string,
  read: (line: string) => Answer | undefined,
  signal?: AbortSignal,
): Promise<Answer | undefined> {
  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt, signal });
  try {
    lines.prompt();
    for await (const line of lines) {
      const answer = read(line.trim());
      if (answer !== undefined) return answer;
      lines.prompt();
    }
    return undefined;
  } finally {
    lines.close();
  }
}
