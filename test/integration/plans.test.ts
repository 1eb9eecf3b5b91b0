import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { describe, expect, test, vi } from 'vitest';
import { cliPath } from '../support/belay.ts';
import { frontEnd } from '../support/front-end.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const question = call('question', { text: 'Which store?', options: ['SQLite', 'A JSON file'] });
const plan = call('plan', { text: '1. Write store.txt\n2. Check it' });
const write = call('write', { path: 'store.txt', file_text: 'made' });
const toolsOf = ({ body }) => body.tools.map((tool) => tool.function.name);

describe('a question', () => {
  test('ends the run with its options, runs nothing after it, and is only shown again until it is answered', async () => {
    const p = await project({ replies: [calls(question, write), say('Done.')] });
    const asked = { code: 2, result: { status: 'needs_input', summary: 'Which store?\n\n1. SQLite\n2. A JSON file' } };
    expect(await p.run('Add a store')).toMatchObject(asked);
    expect(await p.resume()).toMatchObject(asked);
    expect([existsSync(join(p.workspace, 'store.txt')), p.standIn.requests.length]).toEqual([false, 1]);

    await p.resume('--compact');
    expect((await p.resume('2')).result.summary).toBe('Done.');
    expect(p.seen()).toContain('2. A JSON file');
  });

  test('is still asked when Belay died between the call and the ending', async () => {
    const p = await project({ replies: [question] });
    await p.run('Add a store');
    const log = join(p.sessionDir(), 'events.jsonl');
    writeFileSync(log, readFileSync(log, 'utf8').replace(/.*"kind":"final".*\n/, ''));
    expect((await p.resume()).result.summary).toContain('Which store?');
    expect(p.standIn.requests).toHaveLength(1);
  });

  test('may come in the form that another agent takes', async () => {
    const questions = [
      { question: 'Which?', header: 'Store', options: [{ label: 'A', description: 'quick' }, { label: 'B' }] },
    ];
    const p = await project({ replies: [call('question', { questions })] });
    expect((await p.ask('Add a store')).pause).toEqual({ reason: 'ask', answers: ['A: quick', 'B'] });
  });
});

describe('planning', () => {
  test('changes nothing, even with full access, until the plan is approved, which then outlasts a compaction', async () => {
    const p = await project({ replies: [write, plan, write, say('Done.'), say('Still here.')] });
    const { code, result } = await p.run('--plan', '--mode', 'full', 'Add a store');
    expect([code, result.summary]).toEqual([2, '1. Write store.txt\n2. Check it']);
    expect(p.seen(0)).toMatch(/planning/i);
    expect(p.log('call_skipped')).toMatchObject([{ data: { tool: 'write', reason: 'refused' } }]);
    expect((await p.resume()).result.status).toBe('needs_input');

    const edited = join(scratch({ 'plan.md': '\uFEFF1. Write store.txt\r\n2. Never touch migrations\r\n' }), 'plan.md');
    expect((await p.resume('--approve', '--edited', edited)).result.summary).toBe('Done.');
    expect([p.read('store.txt'), p.log('compaction')]).toEqual(['made', []]);
    await p.resume('--compact');
    await p.resume('Anything else?');
    expect(p.seen()).toContain(`for request #${p.log('user')[0].seq}\n1. Write store.txt\n2. Never touch migrations`);
  });

  test('shows the model an approved plan once, before and after a compaction', async () => {
    const p = await project({ replies: [plan, say('Done.'), say('Still here.')] });
    const copies = () => p.standIn.requests.at(-1).raw.split('2. Check it').length - 1;
    await p.run('--plan', 'Add a store');
    await p.resume('--approve');
    expect(copies()).toBe(1);
    await p.resume('--compact');
    await p.resume('Anything else?');
    expect(copies()).toBe(1);
  });

  test('takes an answer for the plan, and goes on planning when it is sent back', async () => {
    const p = await project({ replies: [say('I would write store.txt.'), write, plan] });
    await p.run('--plan', 'Add a store');
    expect((await p.resume('--deny')).result.summary).toContain('Say what should change');
    await p.resume('--deny', 'Check it too', '--attach', join(scratch({ 'how.txt': 'By hand' }), 'how.txt'));
    expect(p.seen()).toContain('By hand');
    expect(p.log('final').map(({ data }) => data.pause.reason)).toEqual(['plan', 'plan']);
    expect(p.belay.state(p.sessionId()).requests.map(({ state }) => state)).toEqual(['active', 'active']);
    expect(existsSync(join(p.workspace, 'store.txt'))).toBe(false);
  });

  test('can begin in the middle of a session, and only then is there a tool for it', async () => {
    const p = await project({ replies: [say('Hello.'), plan] });
    await p.run('Hello');
    await p.resume('--plan', 'Add a store');
    expect(p.standIn.requests.map((request) => toolsOf(request).includes('plan'))).toEqual([false, true]);
  });

  test('does not take for a plan the answer that was on its way when it was switched on', async () => {
    const answer = Promise.withResolvers();
    const f = await frontEnd({ replies: (_, index) => (index === 0 ? write : answer.promise) });
    const id = await f.begin('Add a store');
    await f.asked(2);
    await f.api.call('session.setPlanning', { id, on: true });
    answer.resolve(say('Done.'));
    expect((await f.outcome(id)).kind).toBe('answer');
  });

  test('is routed like any other step', async () => {
    const p = await project({ routes: ['plan', 'write', 'done', 'complete'], replies: [plan, write, say('Done.')] });
    await p.run('--plan', 'Add a store');
    expect((await p.resume('--approve')).result.summary).toBe('Done.');
    const offers = (label: string) => p.standIn.routerRequests.slice(0, 2).map(({ labels }) => labels.includes(label));
    expect([offers('plan'), offers('write')]).toEqual([
      [true, false],
      [false, true],
    ]);
  });
});

test('on a terminal, a question is answered and a plan is edited and approved in place', async () => {
  const p = await project({ replies: [question, plan, say('Done.')] });
  const env = { ...p.env, EDITOR: 'sed -i.bak s/Check/Test/' };
  const terminal = spawn(process.execPath, [cliPath, '--plan', 'Add a store'], { cwd: p.workspace, env });
  const answers = [
    ['your own answer: ', '2'],
    ['send it back: ', 'e'],
    ['send it back: ', 'y'],
  ];
  let unread = '';
  terminal.onData((text) => {
    unread += text;
    if (!answers[0] || !unread.includes(answers[0][0])) return;
    unread = '';
    terminal.write(`${answers.shift()?.[1]}\r`);
  });
  expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 0 });
  expect(p.log('user').at(-1).data.text).toBe('A JSON file');
  expect(p.log('plan_approved')).toMatchObject([{ data: { text: '1. Write store.txt\n2. Test it', edited: true } }]);
});

test('on a terminal, pasted lines are one answer, and SIGTERM leaves the next question waiting', async () => {
  const p = await project({ replies: [question, plan] });
  const terminal = spawn(process.execPath, [cliPath, '--plan', 'Add a store'], { cwd: p.workspace, env: p.env });
  let shown = '';
  terminal.onData((text) => (shown += text));
  const shows = (text: string) => vi.waitFor(() => expect(shown).toContain(text), 30_000);
  await shows('your own answer: ');
  terminal.write('Neither.\rUse Redis,\rwith a prefix');
  await shows('with a prefix');
  terminal.write('.\r');
  await shows('send it back: ');
  terminal.kill('SIGTERM');
  expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 2 });
  expect(p.log('user').at(-1).data.text).toBe('Neither.\nUse Redis,\nwith a prefix.');
  expect(p.log().at(-1).data.pause.reason).toBe('plan');
});
