import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from '../../support/app.ts';
import { type Project, type ProjectOptions, startProject } from '../../support/belay.ts';
import { conversation } from '../../support/conversation.ts';
import { startEditor } from '../../support/editor.ts';
import { initRepository } from '../../support/git.ts';
import { startTerminal } from '../../support/pty.ts';
import { blocksOf, type Reply, say, textOf } from '../../support/stand-in/index.ts';
import { configure } from '../agents.ts';
import { answerSaying, msUntil } from '../window/timing.ts';

export const frontEnds = ['CLI', 'ACP', 'Window'] as const;
export type FrontEnd = (typeof frontEnds)[number];

export interface StageOptions extends ProjectOptions {
  mcpServers?: object;
  inGit?: boolean;
  inWorktree?: boolean;
  /** Only the project is wanted. */
  unopened?: boolean;
}

const giveUpMs = 120_000;

export async function msOf(action: () => Promise<unknown>) {
  const startedAt = performance.now();
  await action();
  return performance.now() - startedAt;
}

// Each of these opens a new session. `answerMs` sends a message, and waits until the answer's last words are shown.

async function inTerminal(project: Project, { inWorktree }: StageOptions) {
  const terminal = startTerminal([], project, ...(inWorktree ? ['--worktree'] : []));
  await terminal.shows('/help', '> ');
  return {
    terminal,
    async answerMs(text: string, lastWords: string, pasted = '') {
      const ms = await msOf(() => terminal.type(`${text}\x1b[200~${pasted}\x1b[201~\r`, lastWords));
      await terminal.shows('> ');
      return ms;
    },
    shown: async () => terminal.text(),
    close() {
      terminal.kill();
      return terminal.ended;
    },
  };
}

async function inEditor(project: Project) {
  const editor = await startEditor(project);
  const { sessionId } = await editor.create();
  return {
    editor,
    async answerMs(text: string, lastWords: string, pasted = '') {
      const attached = pasted ? [{ type: 'resource', resource: { uri: 'untitled:log', text: pasted } }] : [];
      const ms = await msOf(() => editor.prompt(sessionId, text, ...attached));
      assert(editor.text().includes(lastWords), editor.text().slice(-500));
      return ms;
    },
    shown: async () => editor.text(),
    close: editor.close,
  };
}

async function inWindow(project: Project, { inWorktree }: StageOptions) {
  const { BELAY_HOME: home, BELAY_SANDBOX } = project.env;
  const app = await App.launch({ home, models: 'none', env: { ...project.standIn.env, BELAY_SANDBOX } });
  const { page } = app;
  const { message, answer } = conversation(page);
  await app.openFolder(project.workspace);
  if (inWorktree) await page.getByRole('switch', { name: 'Work in a worktree' }).click();
  async function pasteMs(text: string) {
    await app.electron.evaluate(({ clipboard }, text) => clipboard.writeText(text), text);
    return msUntil(page, ['[aria-label=Composer]', 'Pasted text'], () => message.press('ControlOrMeta+V'));
  }
  return {
    app,
    answerMs: async (text: string, lastWords: string, pasted = '') =>
      (pasted ? await pasteMs(pasted) : 0) + (await msUntil(page, answerSaying(lastWords), () => app.send(text))),
    shown: () => answer.textContent(),
    close: () => app.close(),
  };
}

async function openStage(frontEnd: FrontEnd, options: StageOptions, toClose: (() => unknown)[]) {
  const script: Reply[] = [];
  const project = await startProject({
    ...options,
    settings: { mode: 'full', ...options.settings },
    replies: options.replies ?? (() => script.shift()),
  });
  toClose.push(project.close);
  if (options.mcpServers) configure(project.home, 'mcp.json', { mcpServers: options.mcpServers });
  if (options.inGit) initRepository(project.workspace);
  const open = { CLI: inTerminal, ACP: inEditor, Window: inWindow }[frontEnd];
  const front = options.unopened ? undefined : await open(project, options);
  if (front) toClose.push(front.close);
  const lastResult = () => textOf(blocksOf(project.standIn.requests.at(-1).prompt.messages, 'result').slice(-1));
  let serial = 0;
  return {
    ...front,
    project,
    script,
    /** Times a turn with these steps. The last result, or with no steps the prompt, must hold `expected`. */
    async turnMs(steps: Reply[], expected = '', { text = 'Go on.', pasted = '' } = {}) {
      const answer = `Answer ${++serial}.`;
      script.push(...steps, say(answer));
      const ms = await front.answerMs(text, answer, pasted);
      const seen = steps.length > 0 ? lastResult() : project.seen();
      assert(seen.includes(expected), `The model was not shown "${expected}": ${seen.slice(-500)}`);
      return ms;
    },
    lastResult,
  };
}

/** Makes a project, and opens it in the front end that is being measured. */
export type Open = (options?: StageOptions) => ReturnType<typeof openStage>;

export async function withStage<Result>(frontEnd: FrontEnd, use: (open: Open) => Promise<Result>) {
  const toClose: (() => unknown)[] = [];
  const timeUp = sleep(giveUpMs, undefined, { ref: false }).then(() => assert.fail(`${frontEnd} took too long`));
  try {
    return await Promise.race([use((options = {}) => openStage(frontEnd, options, toClose)), timeUp]);
  } finally {
    for (const close of toClose.toReversed()) await close();
  }
}
