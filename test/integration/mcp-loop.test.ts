import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isRunning } from '#core/platform/processes/process-table.ts';
import type { ProjectOptions } from '../support/belay.ts';
import { everythingOverHttp, everythingServer, filesystemServer, manyTools, oddServer } from '../support/mcp.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';

const mcpCall = (tool: string, input = {}) => call('mcp_call', { tool, arguments: input });

async function withServers(mcpServers: object, options: ProjectOptions) {
  const started = await project(options);
  const configure = (servers: object) =>
    writeFileSync(join(started.home, 'mcp.json'), JSON.stringify({ mcpServers: servers }));
  configure(mcpServers);
  return Object.assign(started, {
    configure,
    ready: () => started.belay.mcp.forWorkspace(started.workspace).settled(),
    finished: () => started.log('tool_finished').map(({ data }) => `${data.tool} ${data.status}`),
  });
}

describe.each(['direct', 'routed'])('in %s mode', (mode) => {
  const routes = (...choices: string[]) => (mode === 'routed' ? [...choices, 'done', 'complete'] : undefined);

  test('server-everything over each transport and server-filesystem do their work', async () => {
    const [http, sse] = await Promise.all([everythingOverHttp('streamableHttp'), everythingOverHttp('sse')]);
    for (const { stop } of [http, sse]) onTestFinished(stop);
    const path = join(scratch(), 'sum.txt');
    const sums = ['stdio', 'http', 'sse'].map((server) => `mcp.${server}.get-sum`);
    const run = await withServers(
      {
        stdio: everythingServer,
        http: { url: http.url },
        sse: { type: 'sse', url: sse.url },
        files: filesystemServer(join(path, '..')),
      },
      {
        routes: routes('mcp_search', ...sums, 'mcp.files.write_file'),
        replies: [
          call('mcp_search', { query: 'sum' }),
          ...sums.map((tool, b) => mcpCall(tool, { a: 40, b })),
          mcpCall('mcp.files.write_file', { path, content: '42' }),
          say('Saved.'),
        ],
      },
    );
    await run.ready();
    expect(await run.ask('Get the sum, then write it to a file')).toMatchObject({ status: 'completed' });
    expect(run.finished()).toEqual(['mcp_search', ...sums, 'mcp.files.write_file'].map((tool) => `${tool} ok`));
    expect([run.seen().includes('The sum of 40 and 2 is 42.'), readFileSync(path, 'utf8')]).toEqual([true, '42']);
    expect(run.standIn.requests.filter(({ rejected }) => rejected)).toEqual([]);
  });

  test('240 tools make the first request no longer than one does, and the right one is called', async () => {
    const script = {
      routes: routes('mcp_search', 'mcp.shop.refund_invoice'),
      replies: [
        call('mcp_search', { query: 'refund invoice' }),
        mcpCall('mcp.shop.refund_invoice', { invoice_id: '7' }),
        say('Refunded.'),
      ],
    };
    const run = await withServers({ shop: oddServer({ tools: manyTools(240) }).entry }, script);
    const bare = await withServers(
      { shop: oddServer({ tools: manyTools(1) }).entry },
      { routes: routes('mcp_search'), replies: [call('mcp_search', { query: 'x' }), say('No.')] },
    );
    await run.ready();
    await Promise.all([run.ask('Refund invoice 7'), bare.ask('Refund invoice 7')]);
    const [withTools, without] = [run, bare].map(({ standIn }) => Buffer.byteLength(standIn.requests[0].raw));
    expect(withTools).toBe(without);
    expect(run.finished()).toEqual(['mcp_search ok', 'mcp.shop.refund_invoice ok']);
  });
});

test('251 tools end the run with a clear error', async () => {
  const run = await withServers({ shop: oddServer({ tools: manyTools(251) }).entry }, { replies: [say('Hi.')] });
  await run.ready();
  expect(await run.ask('Hello')).toMatchObject({
    error: 'BadConfig',
    message: expect.stringMatching(/251 tools.*limit is 250/),
  });
});

test('a tool with a closed empty schema is called without asking the generator', async () => {
  const server = oddServer({
    tools: [{ name: 'now', inputSchema: { type: 'object', properties: {}, additionalProperties: false } }],
  });
  const run = await withServers(
    { clock: server.entry },
    { routes: ['mcp.clock.now', 'done', 'complete'], replies: [say('Noon.')] },
  );
  await run.ready();
  await run.ask('What time is it now?');
  expect(run.log('argument_offload')).toMatchObject([{ data: { tool: 'mcp.clock.now' } }]);
  expect([run.standIn.requests.length, server.received('tools/call')]).toMatchObject([
    1,
    [{ name: 'now', arguments: {} }],
  ]);
});

test("wrong arguments go back by field name, and the repair is offered the tool's adapted schema", async () => {
  const inputSchema = {
    type: 'object',
    properties: { ids: { $ref: '#/$defs/ids' } },
    required: ['ids'],
    $defs: { ids: { type: 'array' } },
  };
  const server = oddServer({ tools: [{ name: 'close.many', inputSchema }] });
  const run = await withServers(
    { tracker: server.entry },
    {
      routes: ['mcp.tracker.close.many', 'done', 'complete'],
      replies: [mcpCall('mcp.tracker.close.many', { ids: 1 }), call('selected_action', { ids: [1] }), say('Closed.')],
    },
  );
  await run.ready();
  expect(await run.ask('Close issue 1')).toMatchObject({ status: 'completed' });
  expect(run.seen(1)).toContain('arguments.ids');
  expect(run.standIn.requests[1].body.tools[0].function.parameters.properties).toEqual({
    ids: { type: 'array', items: {} },
  });
  expect(server.received('tools/call')).toMatchObject([{ arguments: { ids: [1] } }]);
});

test('a server that joins mid-session delays no answer and keeps the cached prefix', async () => {
  const slow = oddServer({ tools: [{ name: 'find' }], gated: true });
  const first = oddServer({ tools: [{ name: 'list' }] }).entry;
  const run = await withServers(
    { first },
    { replies: [say('One.'), say('Two.'), mcpCall('mcp.slow.find'), say('Three.')] },
  );
  await run.ask('First');
  run.configure({ first, slow: slow.entry });
  expect(await run.ask('Second')).toMatchObject({ summary: 'Two.' });
  expect(run.seen()).toContain('MCP servers: first, slow');
  slow.openGate();
  await run.ask('Third');

  expect([run.finished(), slow.pids().length]).toEqual([['mcp.slow.find ok'], 1]);
  const bodies = run.standIn.requests.map(({ body }) => body);
  for (const [index, { messages, tools }] of bodies.slice(0, -1).entries()) {
    expect([bodies[index + 1].messages.slice(0, messages.length), bodies[index + 1].tools]).toEqual([messages, tools]);
  }
});

test('the first server brings the two functions, with a compaction', async () => {
  const run = await withServers({}, { replies: [say('One.'), say('Two.')] });
  await run.ask('First');
  run.configure({ shop: oddServer({ tools: [{ name: 'find' }] }).entry });
  await run.ask('Second');
  expect(run.standIn.requests.map(({ raw }) => raw.includes('"mcp_call"'))).toEqual([false, true]);
  expect(run.log('compaction')).toHaveLength(1);
});

test('on the command line a call waits for approval, and a server that dies in it blocks until reviewed', async () => {
  const server = oddServer({ tools: [{ name: 'create_issue', does: 'exit' }] });
  const run = await withServers(
    { tracker: server.entry },
    { replies: [mcpCall('mcp.tracker.create_issue', { title: 'Bug' }), say('Please look.')] },
  );
  expect((await run.run('File the bug')).result.status).toBe('needs_input');
  expect(server.received('tools/call')).toEqual([]);

  expect((await run.resume('--approve')).code).toBe(2);
  expect((await run.resume('Go on')).result.status).toBe('blocked');
  expect((await run.resume('--ack-interrupted')).result.summary).toContain('Please look.');
  expect(run.log('tool_uncertain')).toMatchObject([{ data: { tool: 'mcp.tracker.create_issue' } }]);
  expect(server.received('tools/call')).toHaveLength(1);
  expect(server.pids().filter((pid) => isRunning({ pid }))).toEqual([]);
});

test('--no-mcp starts nothing, and the secrets of the config are still masked', async () => {
  const server = oddServer({ tools: [] });
  const token = 'tok-0123456789abcdef';
  const run = await withServers(
    { notes: { ...server.entry, env: { TOKEN: token } } },
    { files: { 'log.txt': `sent ${token}` }, replies: [call('read', { path: 'log.txt' }), say('Read.')] },
  );
  expect((await run.run('--no-mcp', 'Read the log')).code).toBe(0);
  expect([server.pids(), run.seen().includes('sent '), run.seen().includes(token)]).toEqual([[], true, false]);
});

test("only a skill's name and description are in the prompt until it is loaded", async () => {
  const files = { '.claude/skills/ship/SKILL.md': '---\nname: ship\ndescription: Cut a release.\n---\nTag it twice.' };
  const run = await withServers({}, { files, replies: [call('skill', { name: 'ship' }), say('Shipped.')] });
  await run.ask('/ship');
  expect(run.seen(0)).toContain('ship: Cut a release.');
  expect([run.seen(0), run.seen(1)].map((seen) => seen.includes('Tag it twice.'))).toEqual([false, true]);
});
