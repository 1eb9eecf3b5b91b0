import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEvent } from '#shared/events/index.ts';
import { stateNow } from '#shared/session/calls.ts';
import { countLooks, verbOf } from '../../src-renderer/conversation/timeline/call-words.ts';
import { rowIndexOf, timelineOf } from '../../src-renderer/conversation/timeline/rows.ts';

const log = (...entries) =>
  entries.map(([kind, data], index) =>
    parseEvent({ version: 1, session_id: 's', seq: index + 1, time: index + 1, kind, data }),
  );
const named = (id, tool) => ({ call_id: id, tool, target: id });
const user = ['user', { text: 'Do it' }];
const asks = (stage = 'arguments') => ['model_started', { provider: 'p', stage, model: 'm' }];
const start = (id, tool = 'bash', more = {}) => ['tool_started', { ...named(id, tool), request: 'r', ...more }];
const end = (id, tool = 'bash', more = {}) => [
  'tool_finished',
  { ...named(id, tool), status: 'ok', text: '', arguments: {}, ...more },
];
const whole = (id, tool, more = {}) => [start(id, tool), end(id, tool, more)];
const gate = (id) => [
  'approval_requested',
  { ...named(id, 'bash'), reason: '', preview: { kind: 'read', path: id }, rules: [], fingerprint: '' },
];
const skip = (id, reason) => ['call_skipped', { ...named(id, 'bash'), reason, text: '' }];
const final = (more = {}) => ['final', { status: 'completed', summary: 'Done', ...more }];
const callsOf = (events) => timelineOf(events).rows.flatMap((row) => row.calls ?? []);
const running = { running: true, commandRunning: false };
const dead = { running: false, commandRunning: false };

const session = log(
  user,
  asks(),
  ['reply', { text: 'Looking', calls: [] }],
  ...whole('a', 'read'),
  ...whole('b', 'grep', { status: 'error' }),
  gate('c'),
  ...whole('c', 'bash', { status: 'running' }),
  ['retry', { stage: 'arguments', attempt: 1, delay_ms: 500, message: 'busy' }],
  ...whole('d', 'read'),
  ['command_ended', { call_id: 'c', exit_code: 2 }],
  asks('summary'),
  final(),
);

test.each([
  ['Running', running, [start('a')]],
  ['Ran', dead, whole('a')],
  ['Failed', dead, whole('a', 'bash', { status: 'error' })],
  ['Could not edit', dead, whole('a', 'edit', { status: 'error' })],
  ['Stopped', dead, whole('a', 'bash', { status: 'error', cancelled: true })],
  ['Needs approval', dead, [gate('a')]],
  ['Declined', dead, [gate('a'), skip('a', 'declined')]],
  ['Refused', dead, [skip('a', 'refused')]],
  ['Not run', dead, [skip('a', 'not_run')]],
  ['Still running', { ...dead, commandRunning: true }, whole('a', 'bash', { status: 'running' })],
  ['Waiting for input', running, whole('a', 'bash', { status: 'running', awaits_input: true })],
  ['Outcome unknown', dead, [start('a')]],
  ['Outcome unknown', dead, whole('a', 'bash', { status: 'running' })],
  ['Outcome unknown', running, [start('a'), ['tool_uncertain', { call_id: 'a', tool: 'bash', note: '' }]]],
  ['Stopped', dead, [start('a', 'read')]],
])('a call is one row that says %s', (verb, live, entries) => {
  expect(callsOf(log(...entries)).map((call) => verbOf(call, stateNow(call, live)))).toEqual([verb]);
});

test('a wait passes its command’s ending on to the row of that command', () => {
  const wait = (id, more) => [start(id, 'bash', { effect: 'none' }), end(id, 'bash', { continues: 'a', ...more })];
  const events = log(
    ...whole('a', 'bash', { status: 'running' }),
    ...wait('b', { status: 'running' }),
    ...wait('c', { status: 'error', exit_code: 3 }),
  );
  expect(callsOf(events.slice(0, 4)).map(({ state }) => state)).toEqual(['still_running', 'ran']);
  expect(callsOf(events)[0]).toMatchObject({ state: 'failed', exitCode: 3, started: { time: 1 }, endedAt: 6 });
});

test('neighbouring looks share a row, and commands keep their own', () => {
  const { rows } = timelineOf(session);
  expect(rows.map((row) => row.calls?.map(({ id }) => id).join('') ?? row.kind)).toEqual([
    'request',
    'text',
    'ab',
    'c',
    'remark',
    'd',
    'text',
  ]);
  expect(countLooks(rows[2].calls)).toBe('1 read, 1 search');
});

test('events give the same rows however they are batched', async () => {
  await fc.assert(
    fc.property(fc.subarray(session.map(({ seq }) => seq)), (cuts) => {
      let timeline = timelineOf([]);
      for (const cut of [...cuts, session.length]) timeline = timelineOf(session.slice(0, cut), timeline);
      expect(timeline).toEqual(timelineOf(session));
    }),
  );
});

test('a new event replaces only the row it is about, and leaves the earlier timeline alone', () => {
  const before = timelineOf(session.slice(0, 13));
  const copy = structuredClone(before);
  const after = timelineOf(session.slice(0, 14), before);
  expect(after.rows.filter((row) => !before.rows.includes(row)).map(({ id }) => id)).toEqual(['calls-c']);
  expect(before).toEqual(copy);
});

test('a page may begin anywhere, and the page before it then completes its rows', () => {
  for (const { seq } of session) {
    const page = timelineOf(session.slice(seq - 1));
    expect(page.rows.at(-1).text).toBe('Done');
    expect(new Set(page.rows.map(({ id }) => id)).size).toBe(page.rows.length);
    expect(timelineOf(session, page)).toEqual(timelineOf(session));
  }
});

test('an answer takes over the row in which it streamed', () => {
  expect(timelineOf(session).rows.at(-1).id).toBe(timelineOf(session.slice(0, -1)).textId);
});

test('a pause of Belay’s own is not shown as the model’s answer', () => {
  const kindOf = (reason) => timelineOf(log(final({ status: 'needs_input', pause: { reason } }))).rows[0].kind;
  expect(['ask', 'blocked', 'unsure', 'limit'].map(kindOf)).toEqual(['text', 'text', 'remark', 'remark']);
});

test('a call knows the requests that decided it', () => {
  const [call] = callsOf(
    log(asks('router'), ['route', { choice: 'read', confidence: 0.9 }], asks(), start('a', 'read')),
  );
  expect(call.step).toMatchObject({ promptSeq: 3, route: { choice: 'read', promptSeq: 1 } });
});

test('a match leads to the row that shows it, also past a command that ended late', () => {
  const { rows } = timelineOf(session);
  expect([1, 5, 7, 13, 16].map((seq) => rows[rowIndexOf(rows, seq)].id)).toEqual([
    '1',
    'calls-a',
    'calls-a',
    'calls-d',
    'text-15',
  ]);
});

const thinks = (text, more = {}) => ['reply', { text: '', calls: [], blocks: [{ type: 'reasoning', text }], ...more }];
const shown = (events) =>
  timelineOf(events).rows.map(
    (row) => row.remark?.text ?? row.text ?? row.thoughts?.map(({ text }) => text).join('\n\n') ?? row.kind,
  );

test('reasoning comes before its reply, is gathered above a group of looks, and is not shown when hidden', () => {
  const events = log(
    user,
    ...[asks(), thinks('First'), ...whole('a', 'read')],
    ...[asks(), thinks('Second'), ...whole('b', 'read')],
    ...[asks(), thinks('', { text: 'Now' }), ...whole('c', 'bash')],
    ...[asks(), final({ echo: { reasoning_content: 'From an old log' } })],
  );
  expect(shown(events)).toEqual(['request', 'First\n\nSecond', 'calls', 'Now', 'calls', 'From an old log', 'Done']);
});

test('a change of model is told once, whether the session or the settings made it', () => {
  const runs = (model) => ['run_started', { model, thinking: true }];
  const events = log(
    ...[['model_changed', { model: 'a' }], user, runs('a')],
    ...[['model_changed', { model: 'b', effort: 'low' }], runs('b'), runs('b'), runs('c')],
  );
  expect(shown(events)).toEqual(['request', 'You set the model to b and the effort to low', 'The model is now c']);
});
