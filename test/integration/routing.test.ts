import { describe, expect, test } from 'vitest';
import { onlyValue } from '#core/agent/decide/offload.ts';
import { resume } from '#core/api/session/work.ts';
import { project } from '../support/project.ts';
import { call, calls, fail, firewall, say } from '../support/stand-in/index.ts';

const files = { 'a.txt': 'alpha\n' };
const readA = call('read', { path: 'a.txt' });
const outage = fail(503, { detail: { error_type: 'model_unavailable', message: 'Down' } }, { 'retry-after-ms': '1' });

describe('a routed step', () => {
  test('keeps the tool list constant, requires a call and names the tool last', async () => {
    const { ask, standIn, log } = await project({
      files,
      routes: ['read', 'glob', 'done', 'complete'],
      replies: [readA, call('glob', { pattern: '*' }), say('Done.')],
    });
    expect(await ask('Look')).toMatchObject({ status: 'completed' });
    const bodies = standIn.requests.map(({ body }) => body);
    expect(bodies.map(({ tools }) => tools)).toEqual([bodies[0].tools, bodies[0].tools, bodies[0].tools]);
    expect([bodies[1].tool_choice, bodies[1].messages.at(-1).content]).toEqual(['required', '[Next call: glob]']);
    expect(log('usage').map(({ data }) => data.stage)).toEqual([
      'router',
      'arguments',
      'router',
      'arguments',
      'router',
      'completion_review',
      'summary',
    ]);
  });

  test('runs the selected tool and a note, and no other call', async () => {
    const batch = calls(call('bash', { command: 'touch made' }), readA, call('note', { text: 'PRIVATE PLAN' }));
    const { ask, log, seen, standIn } = await project({
      files,
      routes: ['read', 'done', 'complete'],
      replies: [batch, say('Done.')],
    });
    await ask('Look');
    expect(log('tool_started').map(({ data }) => data.tool)).toEqual(['read', 'note']);
    expect(seen()).toContain('Not run: this step was for read only.');
    expect(standIn.routerRequests.map(({ raw }) => raw).join()).not.toContain('PRIVATE PLAN');
  });

  test.each([
    ['another tool', call('glob', { pattern: '*' }), 'It did not call read.'],
    ['a wrong field', call('read', { path: ['a', 'b'] }), 'path:'],
  ])('is repaired with one forced function after %s, off the cached path', async (_, wrong, problem) => {
    const { ask, standIn, seen, log } = await project({
      files,
      routes: ['read', 'done', 'complete'],
      replies: [wrong, readA, say('Done.')],
    });
    await ask('Look');
    expect(standIn.requests[1].body.tools.map((tool) => tool.function.name)).toEqual(['selected_action']);
    expect(seen(1)).toContain(problem);
    expect(standIn.requests[2].raw).not.toContain('selected_action');
    expect(log('tool_finished').map(({ data }) => [data.tool, data.status])).toEqual([['read', 'ok']]);
  });

  test('shows the router the result of each call in the last reply', async () => {
    const batch = calls(readA, call('read', { path: 'b.txt' }));
    const { ask, standIn } = await project({
      files: { ...files, 'b.txt': 'beta' },
      routes: ['read', 'done', 'complete'],
      replies: [batch, say('Done.')],
    });
    await ask('Look');
    expect(standIn.routerRequests[1].body.state.latest_results.join()).toMatch(/alpha.*beta/);
  });

  test('offers only the tools that can apply, with looking first and finishing last', async () => {
    const { ask, standIn } = await project({ routes: ['done', 'complete'], replies: [say('Four.')] });
    expect(await ask('What is two and two?', { mode: 'read-only' })).toMatchObject({
      status: 'completed',
      summary: 'Four.',
    });
    expect(standIn.routerRequests[0].labels).toEqual([
      'read',
      'grep',
      'glob',
      'bash',
      'explore',
      'fetch',
      'ask',
      'done',
    ]);
  });
});

describe('finishing', () => {
  test('is sent back to work by the review, with done off the menu', async () => {
    const { ask, standIn } = await project({
      files,
      routes: ['done', 'work_required', 'read', 'done', 'complete'],
      replies: [readA, say('Done.')],
    });
    expect(await ask('Look')).toMatchObject({ status: 'completed' });
    expect(standIn.routerRequests[2].labels).not.toContain('done');
  });

  test.each([
    [['ask'], 'ask'],
    [['done', 'blocked'], 'blocked'],
  ])('after %j needs the user, and runs no call of the summary', async (routes, reason) => {
    const { ask, log } = await project({
      routes,
      replies: [{ ...call('bash', { command: 'touch made' }), text: 'Which one?' }],
    });
    expect(await ask('Do it')).toMatchObject({ status: 'needs_input', summary: 'Which one?', pause: { reason } });
    expect(log('tool_started')).toEqual([]);
  });
});

describe('an unsure router', () => {
  const split = { read: 0.3, edit: 0.3, bash: 0.3, done: 0.1 };

  test('goes on when it is only split between ways of looking', async () => {
    const { ask, log } = await project({
      files,
      routes: [{ read: 0.26, grep: 0.24, glob: 0.2, edit: 0.3 }, 'done', 'complete'],
      replies: [readA, say('Done.')],
    });
    expect(await ask('Look')).toMatchObject({ status: 'completed' });
    expect(log('route')[0].data.choice).toBe('read');
  });

  test('pauses with its distribution, and the user picks the tool', async () => {
    const { run, resume, standIn } = await project({
      files,
      routes: [split, 'done', 'complete'],
      replies: [readA, say('Done.')],
    });
    const paused = await run('Look');
    expect([paused.code, paused.result.status, standIn.requests]).toEqual([2, 'needs_input', []]);
    expect(paused.stderr).toContain('30%  bash');
    expect((await resume('--choose', 'fly')).result.summary).toContain('Choose one of: read');
    expect((await resume('--choose', 'read')).code).toBe(0);
  });

  test('leaves the step to the generator when that is the setting, visibly', async () => {
    const { ask, log } = await project({
      files,
      settings: { routerFallback: 'generator' },
      routes: [split, 'done', 'complete'],
      replies: [readA, say('Done.')],
    });
    expect(await ask('Look')).toMatchObject({ status: 'completed' });
    expect(log('router_fallback').map(({ data }) => data.action)).toEqual(['generator']);
  });
});

describe('a router that cannot answer', () => {
  test('because of its firewall is asked once more without output', async () => {
    const { ask, standIn, log } = await project({
      files,
      routes: ['read', firewall(), 'done', 'complete'],
      replies: [readA, say('Done.')],
    });
    expect(await ask('Look')).toMatchObject({ status: 'completed' });
    expect(standIn.routerRequests.slice(1, 3).map(({ raw }) => raw.includes('alpha'))).toEqual([true, false]);
    expect(log('router_fallback')[0].data.action).toBe('without_excerpts');
  });

  test('pauses with the cause, and the generator can then finish alone', async () => {
    const session = await project({ files, routes: () => outage, replies: [readA, say('Done.')] });
    expect(await session.ask('Look')).toMatchObject({ status: 'needs_input', pause: { reason: 'router_unavailable' } });
    const asked = session.standIn.routerRequests.length;
    await resume(session.belay, session.id, 'any');
    expect(await session.ending()).toMatchObject({ status: 'completed' });
    expect(session.standIn.routerRequests).toHaveLength(asked);
  });

  test('because the request fits only the generator gets the same offer', async () => {
    const { ask, standIn } = await project({ routes: [] });
    expect(await ask('word '.repeat(6000))).toMatchObject({
      pause: { reason: 'router_unavailable' },
      summary: expect.stringContaining('too long for the router'),
    });
    expect(standIn.routerRequests).toEqual([]);
  });

  test('is not needed with --router off', async () => {
    const { run, standIn } = await project({ routes: [], replies: [say('Done.')] });
    expect([(await run('--router', 'off', 'Go')).code, standIn.routerRequests]).toEqual([0, []]);
  });
});

describe('code supplies the arguments', () => {
  const closed = (properties = {}, required = Object.keys(properties)) => ({
    type: 'object',
    additionalProperties: false,
    properties,
    required,
  });

  test('where the schema fixes every value', () => {
    expect(onlyValue(closed())).toEqual({ value: {} });
    const schema = closed({
      a: { const: 1 },
      b: { enum: ['x'] },
      c: { type: 'null' },
      d: closed({ e: { const: false } }),
    });
    expect(onlyValue(schema)).toEqual({ value: { a: 1, b: 'x', c: null, d: { e: false } } });
  });

  test.each([
    { type: 'object', properties: {} },
    closed({ a: { const: 1 } }, []),
    closed({ a: { type: 'string', default: 'x' } }),
    closed({ a: { enum: [1, 2] } }),
    closed({ a: { $ref: 'https://example.com/a.json' } }),
  ])('but not for %j', (schema) => expect(onlyValue(schema)).toBeUndefined());
});
