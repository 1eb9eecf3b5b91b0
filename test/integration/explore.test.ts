import { appendFileSync, cpSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { tallyUsage } from '#shared/session/usage.ts';
import { frontEnd } from '../support/front-end.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { startSite } from '../support/site.ts';
import { call, calls, fail, hang, say } from '../support/stand-in/index.ts';
import { byTask, explorations, promptText } from '../support/tasks.ts';

const prices = { 'deepseek-flash': { input: 1000, cached: 1000, output: 1000 } };
const costOf = (events) => events.reduce((sum, { data }) => sum + (data.cost_usd ?? 0), 0);
const toolNames = ({ body }) => body.tools.map((tool) => tool.function.name);

/** The stored events of each exploration, in the order of their calls. */
function childLogs(p, id = p.sessionId()) {
  const started = p.log('tool_started', id).filter(({ data }) => data.tool === 'explore');
  return started.map(({ data }) => p.log(undefined, join(id, 'explorations', data.call_id)));
}

test("three explorations of Belay's own source run side by side, and only their answers and their cost come back", async () => {
  const topics = { lock: 'log/lock.ts', judge: 'policy/judge.ts', shell: 'shell/shell.ts' };
  // None is answered until all three have asked, so they cannot be taking turns.
  const [arrived, together] = [new Set(), Promise.withResolvers<void>()];
  const search = (topic: string, path: string) => [
    async () => {
      if (arrived.add(topic).size === 3) together.resolve();
      await together.promise;
      return calls(call('grep', { pattern: topic }), call('bash', { command: `wc -l ${path}` }));
    },
    call('read', { path }),
    say(`The ${topic} is in ${path}.`),
  ];
  const tasks = Object.keys(topics).map((topic) => `Find the ${topic}.`);
  const p = await project({
    settings: { prices },
    env: { BELAY_SANDBOX: '' },
    replies: byTask({
      'Map it.': [explorations(...tasks), say('Mapped.')],
      ...Object.fromEntries(Object.entries(topics).map(([topic, path], index) => [tasks[index], search(topic, path)])),
    }),
  });
  cpSync('src-main/core', p.workspace, { recursive: true });
  const { code, events, result } = await p.run('Map it.');
  expect(code).toBe(0);

  const [before, after] = [p.standIn.requests[0], p.standIn.requests.at(-1)];
  const added = after.body.messages.slice(before.body.messages.length);
  expect(after.body.messages.slice(0, before.body.messages.length)).toEqual(before.body.messages);
  expect(added.map(({ role }) => role)).toEqual(['assistant', 'tool', 'tool', 'tool']);
  expect(added.slice(1).map(({ content }) => content)).toEqual(
    Object.entries(topics).map(([topic, path]) => `The ${topic} is in ${path}.`),
  );

  const children = childLogs(p);
  for (const [index, log] of children.entries()) {
    expect(log.find(({ kind }) => kind === 'situation').data.text).not.toContain('needs approval');
    expect(log.filter(({ kind }) => kind === 'tool_finished').map(({ data }) => data.status)).toEqual([
      'ok',
      'ok',
      'ok',
    ]);
    expect(
      promptText(
        p.standIn.requests.findLast((request) => request !== after && promptText(request).includes(tasks[index])),
      ),
    ).toMatch(/1\|import/);
  }
  const own = [p.log(), ...children].map((log) => costOf(log.filter(({ kind }) => kind === 'usage')));
  expect(Math.min(...own)).toBeGreaterThan(0);
  const core = openCore({ home: p.home, env: p.env });
  onTestFinished(() => core.close());
  const { total } = tallyUsage(
    await core.connect(() => {}).call('session.usage', { id: p.sessionId(), afterSeq: 0 }),
    false,
  );
  const sum = own.reduce((a, b) => a + b);
  expect(total).toMatchObject({ requests: 11, costUsd: { value: expect.closeTo(sum, 9), unknown: 0 } });

  expect(result.usage.cost_usd).toBeCloseTo(sum, 9);

  expect(new Set(events.flatMap((event) => event.session_id ?? []))).toEqual(new Set([p.sessionId()]));
  expect((await p.run('--list')).result).toHaveLength(1);
});

test('an exploration keeps the rules and the grants, but cannot write, ask, send or start another', async () => {
  const [granted, other] = [await startSite({ '/': '<h1>Granted</h1>' }), await startSite({})];
  const tries = [
    call('write', { path: 'new.txt', file_text: 'x' }),
    call('question', { text: 'Which?' }),
    call('explore', { task: 'Deeper' }),
    call('read', { path: '.env' }),
    call('bash', { command: 'touch made; echo "touch gave $?"' }),
    call('bash', { command: `curl -sS ${granted.url}/sent` }),
    calls(call('fetch', { url: granted.url }), call('fetch', { url: other.url })),
  ];
  const f = await frontEnd({
    files: { '.env': 'A=1' },
    env: { BELAY_SANDBOX: '' },
    routes: ['explore', 'done', 'complete'],
    replies: byTask({
      'Go.': [call('Task', { prompt: 'Try it all.', subagent_type: 'Explore', description: 'Try' }), say('Done.')],
      'Try it all.': [...tries, say('Little worked.')],
    }),
  });
  const id = await f.begin('Go.', {
    mode: 'edit',
    pins: ['Skip vendor/.'],
    claim: { allow: [granted.rule, 'touch'], checkCommand: 'touch checked' },
  });
  expect(await f.outcome(id)).toMatchObject({ kind: 'answer' });

  expect(toolNames(f.standIn.requests[1])).toEqual([
    'read',
    'grep',
    'glob',
    'bash',
    'process',
    'fetch',
    'recall',
    'note',
  ]);
  expect(f.seen(-2)).toMatch(
    /Skip vendor.*no such tool.*Not asked.*no such tool.*needs approval.*touch gave 1.*# Granted.*needs the rule/s,
  );
  expect(readdirSync(f.workspace)).toEqual(['.env']);
  expect([granted.hits, other.hits]).toEqual([['/'], []]);
  expect(f.standIn.routerRequests).toHaveLength(3);
  const [log] = childLogs(f);
  expect(log.filter(({ kind, data }) => /_requested|files_changed/.test(kind) || data.mirror)).toEqual([]);
});

test.each([
  ['steps', 6],
  ['costUsd', 9],
])("explorations count towards the parent's limit of %s, are warned once each, and stop at it", async (name, limit) => {
  const forever = (task: string) =>
    Array.from({ length: 20 }, (_, index) =>
      calls(call('note', { text: `${task} ${index}` }), call('glob', { pattern: `${index}*` })),
    );
  const f = await frontEnd({
    settings: { prices, limits: { [name]: limit } },
    replies: byTask({ 'Go.': [explorations('One.', 'Two.')], 'One.': forever('One'), 'Two.': forever('Two') }),
  });
  const id = await f.begin('Go.');
  expect(await f.outcome(id)).toMatchObject({ kind: 'wait', wait: { pause: { reason: 'limit' } } });
  const usage = [...f.log('usage'), ...f.log('explore_usage')].sort((a, b) => a.seq - b.seq);
  const spent = (events) => (name === 'steps' ? events.length : costOf(events));
  expect(spent(usage)).toBeGreaterThanOrEqual(limit);
  // Each may have had one prompt under way when the limit was reached.
  expect(spent(usage.slice(0, -2))).toBeLessThan(limit);
  for (const { data } of f.log('tool_finished'))
    expect(data.text).toMatch(/no answer, at the user's limit.*\nIts notes so far:\n(One|Two) \d/);
  const warnings = childLogs(f).map((log) => log.flatMap(({ data }) => data.share ?? []));
  expect(warnings.flat()).not.toEqual([]);
  for (const shares of warnings) expect(shares).toEqual([...new Set(shares)]);
});

test('one can fail or be stopped alone, Stop ends them all, and a crash blocks nothing', async () => {
  const f = await frontEnd({
    files: { 'a.txt': 'a\n' },
    replies: byTask({
      'Go.': [explorations('Fail.', 'Think.', 'Muse.', 'Wait.'), say('Went on.')],
      'Fail.': [fail(402)],
      'Think.': [hang()],
      'Muse.': [hang()],
      'Wait.': [call('bash', { command: 'tail -f a.txt' })],
    }),
  });
  const id = await f.begin('Go.');
  await f.asked(5);
  await vi.waitFor(() => expect(childLogs(f)[3].at(-1).kind).toBe('tool_started'), 20_000);
  const ids = childLogs(f).map(([{ session_id }]) => session_id);
  await f.api.call('session.stop', { id: ids[1] });
  expect((await f.api.call('session.open', { id: ids[2] })).live.running).toBe(true);
  const crashed = scratch();
  cpSync(join(f.home, 'sessions'), join(crashed, 'sessions'), {
    recursive: true,
    filter: (path) => !/terminal/.test(path),
  });

  await f.api.call('session.stop', { id });
  expect(childLogs(f).map((log) => log.at(-1).kind)).toEqual(['error', 'stopped', 'stopped', 'stopped']);
  expect(f.log('tool_finished').map(({ data }) => data.cancelled ?? data.text)).toEqual([
    expect.stringMatching(/exploration failed/),
    true,
    true,
    true,
  ]);
  expect(f.log('explore_usage').filter(({ data }) => data.unanswered)).toHaveLength(3);
  const told = f.pushes.flatMap(({ push, payload }) => (push === 'session.changed' ? payload.summary.id : []));
  expect(new Set(told)).toEqual(new Set([id, ids[2]]));

  const core = openCore({ home: crashed, env: f.env });
  onTestFinished(() => core.close());
  const api = core.connect(() => {});
  expect(await api.call('sessions.list', {})).toMatchObject([{ id, status: 'interrupted' }]);
  expect(await api.call('session.untilNeeded', { id, resume: true })).toMatchObject({ final: { summary: 'Went on.' } });
});

test('an exploration is read but not written to, and follows its parent through a fork, a move and deletion', async () => {
  const f = await frontEnd({
    replies: byTask({ 'Go.': [explorations('Seek zebras.'), say('Done.')], 'Seek zebras.': [say('None.')] }),
  });
  const id = await f.begin('Go.');
  await f.outcome(id);
  const callId = f.log('tool_started')[0].data.call_id;
  const child = `${id}-${callId}`;
  expect(await f.api.call('sessions.search', { query: 'zebras' })).toEqual([]);
  await expect(f.api.call('session.send', { id: child, text: 'Write.' })).rejects.toThrow(/can only be read/);
  await expect(f.api.call('session.delete', { id: child })).rejects.toThrow(/can only be read/);
  await expect(f.api.call('session.fork', { id: child })).rejects.toThrow(/forked with the session/);

  appendFileSync(join(f.sessionDir(id), 'explorations', callId, 'events.jsonl'), '{"torn');
  const fork = await f.api.call('session.fork', { id });
  await f.api.call('session.delete', { id });
  expect(readdirSync(join(f.home, 'sessions'))).toEqual([fork.id]);
  await expect(f.api.call('session.open', { id: child })).rejects.toThrow(/no session/);

  const workspace = join(scratch(), 'moved');
  renameSync(f.workspace, workspace);
  await f.api.call('session.move', { id: fork.id, workspace });
  const opened = await f.api.call('session.open', { id: `${fork.id}-${callId}` });
  expect(opened).toMatchObject({
    workspaceMissing: false,
    state: { workspace, ending: { data: { summary: 'None.' } } },
  });
  expect(new Set(opened.events.map(({ session_id }) => session_id))).toEqual(new Set([`${fork.id}-${callId}`]));
  const { seq } = opened.events.find(({ kind }) => kind === 'model_started');
  expect(await f.api.call('context.prompt', { id: `${fork.id}-${callId}`, seq })).toMatchObject({ exact: true });
});
