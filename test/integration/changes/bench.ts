import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';
import { trackChanges } from '#core/agent/calls/track-changes.ts';
import { listFiles } from '#core/changes/changes.ts';
import { ChangeRecorder } from '#core/changes/recorder.ts';
import { defaultLimits } from '#core/changes/tracker/left-out.ts';
import { applyUndo, previewUndo } from '#core/changes/undo/undo.ts';
import { fileVersions } from '#core/changes/versions.ts';
import { Session } from '#core/log/session.ts';
import { editTool } from '#core/tools/files/edit.ts';
import { writeTool } from '#core/tools/files/write.ts';
import { scratch } from '../../support/scratch.ts';
import { toolBench } from '../../support/tool-context.ts';
import { treeOf } from '../../support/tree.ts';

export const secret = 'sk-test-0123456789abcdefghij';

/** A session with a log and a tracker, whose calls are made directly, with no model. */
export function openBench(files = {}, { dir = scratch(files), home = scratch(), limits = {} } = {}) {
  const { context } = toolBench(dir);
  const { folder, secrets, signal } = context;
  secrets.add(secret);
  const events = [];
  const session = Session.create(folder, dir, secrets, { subscriber: (event) => events.push(event) });
  const jobs = { running: false };
  const changes = new ChangeRecorder({
    ...{ home, sessionsDir: dirname(folder.dir), root: dir, folder },
    limits: { ...defaultLimits, ...limits },
    hasBackgroundWork: () => jobs.running,
  });
  const run = { session, changes, signal, policy: () => ({ mode: 'edit' }) };
  const span = (rest = {}) => ({ folder, workspace: dir, ...rest });
  const sh = (command: string) => void execFileSync('bash', ['-ec', command], { cwd: dir });

  /** Logs a call up to the point of its effect, and returns the rest of it. */
  async function begin(tool: string, plan) {
    const call = { call_id: `c${session.state.seq}`, tool, target: plan.target };
    await plan.prepare?.();
    const facts = await trackChanges.before(run, { call, plan });
    const effect = plan.change ? 'file' : 'command';
    const started = session.append('tool_started', { ...call, request: '', effect, change: plan.change, ...facts });
    const act = () => plan.run({ unprompted: false });
    async function finish() {
      const result = await trackChanges.after(run, { call, plan }, await act());
      return session.append('tool_finished', { ...call, ...result, arguments: {} }).data;
    }
    return { started, act, finish };
  }
  const start = async (tool, input) => begin(tool.name, await tool.plan(input, context));
  /** `work` is a shell command, or a function that stands for one. With `command`, Belay takes it for that line. */
  const startCommand = (work: string | (() => unknown), command?: string) =>
    begin('bash', {
      target: 'work',
      access: command
        ? { kind: 'command', command, shell: 'bash', cwd: dir, redefined: async () => [] }
        : { kind: 'input' },
      run: async () => {
        await (typeof work === 'string' ? sh(work) : work());
        return { status: 'ok', text: '' };
      },
    });

  return {
    ...{ dir, home, folder, session, changes, jobs, span, sh, start, startCommand },
    at: (path: string) => `${dir}/${path}`,
    tree: () => treeOf(dir),
    text: (path: string) => treeOf(dir)[path]?.replace(/^\d+ /, ''),
    save: (path: string, text: string | Buffer) => writeFileSync(`${dir}/${path}`, text),
    logged: (kind: string) => events.filter((event) => event.kind === kind).map(({ data }) => data),
    request: (text = 'Go', steering = false) => session.append('user', { text, steering }).seq,
    edit: async (path, old_str, new_str) => (await start(editTool, { path, old_str, new_str })).finish(),
    write: async (path, file_text) => (await start(writeTool, { path, file_text })).finish(),
    command: async (work, line?: string) => (await startCommand(work, line)).finish(),
    list: (rest = {}) => listFiles(span(rest)),
    versions: (path: string, rest = {}) => fileVersions(span(rest), path, secrets),
    preview: (rest = {}) => previewUndo(span(rest)),
    undo: (rest = {}) => applyUndo(session, span(rest)),
    async close() {
      await changes.close();
      session.close();
    },
  };
}

export function changeBench(...args: Parameters<typeof openBench>) {
  const bench = openBench(...args);
  onTestFinished(bench.close);
  return bench;
}
