import { expect, onTestFinished, test, vi } from 'vitest';
import type { Belay } from '#core/runtime/belay.ts';
import { terminalHandlers } from '../../src-main/core/api/terminal.ts';
import { scratch } from '../support/scratch.ts';
import { living, pidsIn, shellBench } from '../support/shell-bench.ts';

function host() {
  const bench = shellBench();
  const belay = {
    secrets: bench.context.secrets,
    environment: async () => ({ PATH: process.env.PATH, HOME: scratch(), SHELL: '/bin/bash' }),
    runtimeOf: () => ({ processes: { shell: bench.shell } }),
    listen: ({ jobsChanged }) => {
      bench.listeners.onJobsChanged = () => jobsChanged('');
    },
    store: { folder: () => bench.context.folder },
  } as unknown as Belay;
  const seen = { text: '', pushes: [] as unknown[] };
  const handlers = terminalHandlers(belay, {
    push(name, payload) {
      if ('text' in payload) seen.text += payload.text;
      else seen.pushes.push([name, payload]);
    },
    onClose: onTestFinished,
  });
  const terminalId = crypto.randomUUID();
  return {
    ...bench,
    handlers,
    seen,
    terminalId,
    open: (workspace = bench.workspace) => handlers['terminal.open']({ terminalId, workspace, columns: 80, rows: 24 }),
    type: (text: string) => handlers['terminal.write']({ terminalId, text }),
    shows: (pattern: RegExp | string) => vi.waitFor(() => expect(seen.text).toMatch(pattern), 10_000),
  };
}

test('the user’s terminal runs their shell in the workspace, resizes, and reports its exit', async () => {
  const { open, type, shows, handlers, terminalId, workspace, seen } = host();
  expect(await open()).toEqual({ shell: 'bash' });
  await handlers['terminal.resize']({ terminalId, columns: 101, rows: 31 });
  await type('echo "$(pwd) $(stty size)"; exit 7\r');
  await shows(`${workspace} 31 101`);
  await vi.waitFor(() => expect(seen.pushes).toEqual([['terminal.exited', { terminalId, exitCode: 7 }]]), 10_000);
});

test('a terminal is refused for a folder that is gone', async () => {
  const { open, workspace } = host();
  await expect(open(`${workspace}/gone`)).rejects.toMatchObject({ code: 'WorkspaceMissing' });
});

test('a flood waits for the window’s acknowledgement, and closing ends it', async () => {
  const { open, type, handlers, terminalId, seen, run } = host();
  await open();
  await type('sleep 60 & echo pid=$$ pid=$!; yes\r');
  await vi.waitFor(() => expect(seen.text.length).toBeGreaterThan(200_000), 10_000);
  await run('sleep 0.2');
  const { length } = seen.text;
  expect(length).toBeLessThan(500_000);
  await handlers['terminal.acknowledge']({ terminalId, length });
  await vi.waitFor(() => expect(seen.text.length).toBeGreaterThan(length + 100_000), 10_000);
  expect(living(pidsIn(seen.text))).toHaveLength(2);
  await handlers['terminal.close']({ terminalId });
  expect(living(pidsIn(seen.text))).toEqual([]);
});

test('the user can answer the foreground command', async () => {
  const { run, handlers } = host();
  await run('read answer; echo "got $answer"', { timeout: 0.01 });
  await handlers['command.write']({ id: '', text: 'yes\r' });
  expect((await run('')).text).toContain('got yes');
  await expect(handlers['command.write']({ id: '', text: 'late\r' })).rejects.toMatchObject({ code: 'BadRequest' });
});

test('the user can follow and stop a job without taking its output from the agent', async () => {
  const { run, job, handlers, seen, printed } = host();
  const target = { id: '', jobId: '1' };
  expect(await handlers['jobs.list'](target)).toEqual([]);
  await run('read word; echo "heard $word"; sleep 60', { background: true });
  await handlers['jobs.write']({ ...target, text: 'hello\r' });
  await printed(/heard hello/);
  expect((await handlers['jobs.read'](target)).text).toContain('heard hello');
  await handlers['jobs.stop'](target);
  expect(seen.pushes.at(0)).toMatchObject(['jobs.changed', { jobs: [{ running: true }] }]);
  expect(seen.pushes.at(-1)).toMatchObject(['jobs.changed', { jobs: [{ running: false }] }]);
  expect((await job('read', { id: '1' })).text).toContain('heard hello');
});
