import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Connection, readText } from '#core/api/index.ts';
import type { Decision } from '#shared/api/sessions.ts';
import { parseFolderRule } from '#shared/grants.ts';
import { type Approval, planComments, type Wait } from '#shared/session/wait.ts';
import { ruleProblem } from '#shared/settings.ts';
import { describeApproval, describeRules } from '#shared/wording/approval.ts';
import type { Keyboard } from './keyboard/keyboard.ts';
import { withUsualTerminal } from './keyboard/keys.ts';

/**
 * Asks what the session waits for, and passes the answer on. The text of a question or a plan must be on the screen.
 * Silence is no answer: Ctrl-C or the end of input leaves it waiting. Returns whether it was answered.
 */
export function askOnTerminal(api: Connection, id: string, wait: Wait, keyboard: Keyboard): Promise<boolean> {
  return keyboard.dialog(async () => {
    if (wait.kind === 'approval') {
      const decision = await askApproval(wait.approval, keyboard);
      if (decision) await api.call('session.decide', { id, ...decision });
      return decision !== undefined;
    }
    const { reason, answers = [] } = wait.pause;
    if (reason === 'plan') return askPlan(api, id, wait.text, keyboard);

    const prompt = answers.length > 0 ? 'A number, or your own answer: ' : 'Your answer: ';
    const text = await keyboard.ask(
      prompt,
      (line) => (/^\d+$/.test(line) && answers[Number(line) - 1]) || line || undefined,
    );
    if (text) await api.call('session.send', { id, text });
    return text !== undefined;
  });
}

export async function askApproval(
  approval: Approval,
  keyboard: Keyboard,
  signal?: AbortSignal,
): Promise<Decision | undefined> {
  const { call_id: callId, preview } = approval;
  const folders = preview.kind === 'command' ? preview.outside?.folders : undefined;
  let { rules } = approval;
  const canSave = rules.length > 0;
  const choices = [
    'y (once)',
    canSave && 's (this session), a (always), e (edit the rule)',
    folders && 'f (give a folder instead)',
    'n [reason]',
  ];
  keyboard.output.note(`\n${describeApproval(approval)}`, preview.kind === 'write' ? 'diff' : 'yellow');
  for (;;) {
    if (canSave) keyboard.output.note(`"Always" saves for this project: ${describeRules(rules)}`);
    const line = await keyboard.ask(
      `Allow? ${choices.filter(Boolean).join(', ')}: `,
      (typed) => typed || undefined,
      signal,
    );
    if (line === undefined) return undefined;
    if (/^y(es)?$/i.test(line)) return { callId, approved: true };
    // As in "n", or "no, use the test database".
    const refusal = /^no?\b[\s,:]*(.+)?$/is.exec(line);
    if (refusal) return { callId, approved: false, reason: refusal[1] };
    if (canSave && /^(s(ession)?|a(lways)?)$/i.test(line)) {
      return { callId, approved: true, always: /^s/i.test(line) ? 'session' : 'project', rules };
    }
    if (canSave && /^e(dit)?$/i.test(line)) rules = (await editRules(rules, keyboard, signal)) ?? rules;
    if (folders && /^f(older)?$/i.test(line)) {
      const read = (typed: string): string | undefined => {
        const path = parseFolderRule(`folder:${typed}`)?.path.replace(/^~/, homedir());
        if (!typed || (path && statSync(path, { throwIfNoEntry: false })?.isDirectory())) return typed;
        keyboard.output.note('There is no such folder. Give its full path, or nothing to go back.');
        return undefined;
      };
      const folder = await keyboard.ask('Folder for this session (PATH, or PATH:read): ', read, signal, folders[0]);
      if (folder) return { callId, approved: true, folder };
    }
  }
}

/** Each rule is put on the line, to be changed or erased. Gives nothing if none is left. */
async function editRules(rules: string[], keyboard: Keyboard, signal?: AbortSignal): Promise<string[] | undefined> {
  const edited: string[] = [];
  for (const rule of rules) {
    const read = (typed: string): string | undefined => {
      const problem = typed && typed !== rule && ruleProblem(typed, 'allow');
      if (problem) keyboard.output.note(problem);
      return problem ? undefined : typed;
    };
    const line = await keyboard.ask('Rule: ', read, signal, rule);
    if (line === undefined) return undefined;
    if (line) edited.push(line);
  }
  return edited.length > 0 ? edited : undefined;
}

async function askPlan(api: Connection, id: string, offered: string, keyboard: Keyboard): Promise<boolean> {
  for (let plan = offered; ; ) {
    const line = await keyboard.ask(
      'Approve? y, e (edit), or comments to send it back: ',
      (typed) => typed || undefined,
    );
    if (line === undefined) return false;
    if (/^e(dit)?$/i.test(line)) {
      plan = withUsualTerminal((fd) => editText(plan, fd)) ?? plan;
      keyboard.output.note(plan === offered ? 'The plan is unchanged.' : `\n${plan}\n`);
      continue;
    }
    if (/^y(es)?$/i.test(line)) await api.call('session.approvePlan', { id, text: plan });
    else await api.call('session.send', { id, text: planComments(line, plan === offered ? undefined : plan) });
    return true;
  }
}

/** Opens the user's editor. Gives nothing if that fails or the text is emptied. */
function editText(text: string, terminalFd: number): string | undefined {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  try {
    writeFileSync(join(folder, 'plan.md'), text);
    // The variable may hold arguments, as in "code --wait", so a shell has to read it.
    const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
    const { status } = spawnSync(`${editor} plan.md`, { cwd: folder, shell: true, stdio: [terminalFd, 2, 2] });
    return (status === 0 && readText(join(folder, 'plan.md'))?.trim()) || undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
