import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { globSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatBytes } from '#shared/format.ts';
import { call, say } from '../support/stand-in/index.ts';

export const checkout = join(import.meta.dirname, '../..');

/** A task that needs every native part: the lock, the shell's grammar and terminal, ripgrep and the index. */
export const task = {
  files: { 'notes.txt': 'The anchor is a larch.\n' },
  request: 'Look around.',
  replies: [
    call('bash', { command: 'sh -c "cat /proc/1/comm > made.txt"; echo "carabiner $((6 * 7))"' }),
    call('grep', { pattern: 'anchor' }),
    call('recall', { query: 'carabiner' }),
    say('I looked around.'),
  ],
};

/** The data of the events of one kind, in the one session under `home`. */
export function logged(home: string, kind: string) {
  const [log] = globSync(join(home, 'sessions/*/events.jsonl'));
  const lines = readFileSync(log, 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line)).flatMap((event) => (event.kind === kind ? event.data : []));
}

export function assertTaskDone(home: string, { hasIndex }: { hasIndex: boolean }) {
  const [shell, grep, recall] = logged(home, 'tool_finished');
  assert.equal(logged(home, 'approval_decided')[0].approved, true);
  assert.deepEqual([shell.status, grep.status, recall.status], ['ok', 'ok', hasIndex ? 'ok' : 'error']);
  assert.match(shell.text, /carabiner 42/);
  assert.match(grep.text, /larch/);
  assert.match(recall.text, hasIndex ? /carabiner 42/ : /Node/);
  assert.equal(logged(home, 'final')[0].status, 'completed');
}

/** Runs the npm that started us, and returns its stdout. */
export function npm(args: string[], { cwd = checkout, env = process.env, node = process.execPath } = {}) {
  assert(process.env.npm_execpath, 'Run this with: npm run test:install');
  return execFileSync(node, [process.env.npm_execpath, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

export function sizeOf(folder: string) {
  return formatBytes(globSync(join(folder, '**')).reduce((sum, path) => sum + lstatSync(path).size, 0));
}
