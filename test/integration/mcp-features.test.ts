// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files write their variables this way.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { mcpCallTool } from '#core/tools/mcp.ts';
import { describeProgress } from '#shared/wording/progress.ts';
import type { ProjectOptions } from '../support/belay.ts';
import { frontEnd } from '../support/front-end.ts';
import { hostedTracker } from '../support/hosted-mcp.ts';
import { everythingOverHttp, everythingServer, filesystemServer, oddServer, trackerServer } from '../support/mcp.ts';
import { mcpBench } from '../support/mcp-bench.ts';
import { onTerminal } from '../support/pty.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';
import { toolBench } from '../support/tool-context.ts';

const mcpCall = (tool: string, input = {}) => call('mcp_call', { tool, arguments: input });

async function hosted() {
  const server = await hostedTracker();
  onTestFinished(server.close);
  return { url: server.url };
}

async function withServers(mcpServers: object, options: ProjectOptions) {
  const p = await frontEnd(options);
  const configure = (servers: object) =>
    writeFileSync(join(p.home, 'mcp.json'), JSON.stringify({ mcpServers: servers }));
  configure(mcpServers);
  const question = (index: number) => vi.waitUntil(() => p.log('input_requested')[index]?.data, 30_000);
  return { ...p, configure, question };
}

test('servers that speak only revision 2026-07-28 work over HTTP and stdio, with roots and header arguments', async () => {
  const mcp = mcpBench({ web: await hosted(), local: trackerServer });
  for (const server of ['web', 'local']) {
    expect((await mcp.call(`mcp.${server}.whoami`, { region: 'north' })).text).toContain('north');
    expect((await mcp.call(`mcp.${server}.where`)).text).toContain(pathToFileURL(mcp.workspace).href);
  }
});

test('a server that takes roots works in each session’s own root, and one that was given a folder keeps it', async () => {
  const [first, second, notes] = ['first', 'second', 'notes'].map((text) => scratch({ 'a.txt': text }));
  const mcp = mcpBench({ files: filesystemServer(), notes: filesystemServer(notes) }, { workspace: first });
  const other = mcpCallTool(mcp.hub.forWorkspace(second));
  const file = (folder: string) => ({ path: join(folder, 'a.txt') });
  const readInSecond = (folder: string) =>
    toolBench(second).call(other, { tool: 'mcp.files.read_text_file', arguments: file(folder) });
  const both = await Promise.all([mcp.call('mcp.files.read_text_file', file(first)), readInSecond(second)]);
  expect(both.map(({ text }) => text)).toEqual(['first', 'second']);
  expect((await readInSecond(first)).text).toContain('Access denied');
  expect((await mcp.call('mcp.notes.read_text_file', file(notes))).text).toBe('notes');
  expect((await mcp.call('mcp.notes.read_text_file', file(first))).text).toContain('Access denied');
});

test('instructions, resources and prompts reach the model, and the cached prefix stays', async () => {
  const other = oddServer({ tools: [{ name: 'list' }] }).entry;
  const p = await withServers(
    { tracker: await hosted(), other },
    {
      replies: [
        call('mcp_search', { query: 'label issues' }),
        mcpCall('mcp.tracker.resources/read', { uri: 'docs://guide' }),
        ...['One.', 'Two.', 'Three.', 'Four.', 'Five.'].map(say),
      ],
    },
  );
  const id = await p.begin('How do we label?');
  const send = (text: string) => p.api.call('session.send', { id, text }).then(() => p.outcome(id));
  await p.outcome(id);
  expect(p.seen()).toContain('mcp.tracker.resources/read docs://guide guide. How we label issues');
  expect(p.seen()).toContain('Label crashes as P1.');
  expect(await p.api.call('commands.list', { workspace: p.workspace })).toEqual([
    { name: 'tracker:triage', description: 'Triage an issue', argumentHint: '<issue> [note]' },
  ]);

  await send('/tracker:triage 42 as (@tracker:docs://guide) says');
  expect(p.seen()).toContain('Triage issue 42. Note: as (@tracker:docs://guide) says.');
  expect(p.log('tool_finished').at(-1).data).toMatchObject({ status: 'ok', target: '{"uri":"docs://guide"}' });
  await send('/tracker:triage');
  expect(p.seen()).toContain('could not be used. It needs "issue"');
  expect(describeProgress(p.log('notice').at(-1))).toContain('/tracker:triage could not be used');
  const bodies = p.standIn.requests.map(({ body }) => body);
  for (const [index, { messages, tools }] of bodies.slice(0, -1).entries()) {
    expect([bodies[index + 1].messages.slice(0, messages.length), bodies[index + 1].tools]).toEqual([messages, tools]);
  }

  const timesTold = () => p.seen().split('Search before you file an issue.').length - 1;
  expect(timesTold()).toBe(1);
  await p.api.call('session.compact', { id });
  await send('Again');
  expect(timesTold()).toBe(1);
  p.configure({ other });
  await send('And again');
  expect(p.seen()).toContain('tracker said about its tools no longer applies');
});

test('a question keeps its call alive past the timeout, takes only fitting answers, and is withdrawn by Stop', async () => {
  const release = mcpCall('mcp.tracker.release');
  const p = await withServers(
    { tracker: { ...(await hosted()), timeout: 2 } },
    { replies: [release, release, release] },
  );
  const id = await p.begin('Release it');
  const { id: inputId, ...asked } = await p.question(0);
  const accept = (values: object) => p.api.call('mcp.answer', { id, inputId, action: 'accept', values });
  expect(asked).toMatchObject({ server: 'tracker', message: 'How should 2.0 be released?' });
  expect((await p.api.call('sessions.list', {}))[0].status).toBe('question');
  await expect(accept({ percent: 101, systems: ['BeOS'] })).rejects.toThrow(
    'Title is needed. Share of users must be at most 100. Systems must be some of Linux, macOS, Windows.',
  );
  // What is tested is that no timeout comes, so there is no event to wait for.
  await delay(2100);
  await accept({ title: 'Spring', unasked: 1 });

  await p.api.call('mcp.answer', { id, inputId: (await p.question(1)).id, action: 'decline' });
  await p.question(2);
  expect(p.seen()).toContain('{"title":"Spring","percent":10,"channel":"beta","announce":false}');
  expect(p.seen()).toContain('and they declined');
  await p.api.call('session.stop', { id });
  expect(p.log('input_answered').map(({ data }) => data.action)).toEqual(['accept', 'decline', 'withdrawn']);
});

async function askedOfTwoSessions(entry: object) {
  const mcp = mcpBench({ web: entry });
  await mcp.catalog.settled();
  const server = mcp.hub.find(mcp.workspace, 'web');
  const asked: string[] = [];
  const callAs = (session: string) =>
    server.call(
      {
        method: 'tools/call',
        params: { name: 'trigger-url-elicitation', arguments: { url: `http://127.0.0.1/${session}` } },
        schema: {},
      },
      {
        workspace: mcp.workspace,
        signal: mcp.context.signal,
        ask: async ({ url }) => void asked.push(`${session}: ${url}`),
      },
    );
  const outcomes = await Promise.all(['a', 'b'].map(callAs));
  return { asked: asked.sort(), outcomes };
}

test('with two sessions calling one older server at once, each gets its own question or none', async () => {
  const web = await everythingOverHttp('streamableHttp');
  onTestFinished(web.stop);
  const own = ['a: http://127.0.0.1/a', 'b: http://127.0.0.1/b'];
  expect((await askedOfTwoSessions({ url: web.url })).asked).toEqual(own);
  const { asked, outcomes } = await askedOfTwoSessions(everythingServer);
  expect(asked.filter((question) => !own.includes(question))).toEqual([]);
  for (const { remarks } of outcomes) expect(remarks.join()).toContain('did not say for which');
});

test('on a terminal a form is asked field by field, and Ctrl-C gives up only the question', async () => {
  const release = mcpCall('mcp.tracker.release');
  const p = await withServers({ tracker: await hosted() }, { replies: [release, release, say('Released.')] });
  const terminal = onTerminal(p, '--mode', 'full', 'Release it');
  await terminal.shows('“tracker” asks you', 'How should 2.0 be released?', 'Answer? y, n:');
  await terminal.type('y\r', 'Title:');
  await terminal.type('\r', 'Title is needed.', 'Title:');
  await terminal.type('Spring\r', 'Share of users [10]:');
  await terminal.type('2.5\r', 'must be a whole number', '[10]:');
  await terminal.type('25\r', '2. stable', 'Channel [beta]:');
  await terminal.type('2\r', 'optional):');
  await terminal.type('linux, 3\r', 'Announce it (y, n) [n]:');
  await terminal.type('y\r', 'Answer? y, n:');
  await terminal.type('\x03', 'Released.');
  expect([await terminal.ended, p.log('input_answered').map(({ data }) => data.arguments ?? data.action)]).toEqual([
    0,
    [{ title: 'Spring', percent: 25, channel: 'stable', systems: ['Linux', 'Windows'], announce: true }, 'cancel'],
  ]);
});

test('an older server’s page opens only once the user agrees, and with nobody to ask its form is declined', async () => {
  const folder = scratch({ 'browser.cjs': "require('fs').writeFileSync(__dirname + '/opened', process.argv[2])" });
  const page = (url: string) => mcpCall('mcp.all.trigger-url-elicitation', { url });
  const p = await withServers(
    { all: everythingServer },
    {
      env: { BROWSER: `"${process.execPath}" "${join(folder, 'browser.cjs')}"` },
      replies: [
        page('file:///page.html'),
        page('http://127.0.0.1/pay?a=1&b=2'),
        say('Paid.'),
        mcpCall('mcp.all.trigger-elicitation-request'),
        say('No.'),
      ],
    },
  );
  const id = await p.begin('Pay');
  const asked = await p.question(0);
  expect([asked.url, existsSync(join(folder, 'opened'))]).toEqual(['http://127.0.0.1/pay?a=1&b=2', false]);
  expect(await p.api.call('mcp.answer', { id, inputId: asked.id, action: 'accept' })).toEqual({ opened: true });
  await p.outcome(id);
  await vi.waitUntil(() => existsSync(join(folder, 'opened')), 30_000);
  expect(p.seen()).toMatch(/no web page.*User completed/s);

  await p.outcome(await p.begin('Ask me', { claim: { nobodyToAsk: true } }));
  expect(p.seen()).toMatch(/User declined.*Nobody can be asked/s);
});

test('a session’s own servers are taken literally, and no other session sees them', async () => {
  const { entry } = oddServer({ tools: [{ name: 'env', does: 'environment' }] });
  const env = mcpCall('mcp.editor.env');
  const p = await withServers({}, { replies: [env, say('One.'), env, say('Two.')] });
  const id = await p.begin('Go', { claim: { mcpServers: { editor: { ...entry, env: { A: '${PLAIN}' } } } } });
  await p.outcome(id);
  expect((await p.api.call('mcp.status', { workspace: p.workspace, id })).servers).toMatchObject([
    { scope: 'session' },
  ]);
  expect(p.seen()).toContain('"A":"${PLAIN}"');
  await p.outcome(await p.begin('Go'));
  expect(p.seen()).toContain('No MCP server is connected');
  await p.api.call('session.leave', { id });
  await p.api.call('session.delete', { id });
  expect((await p.api.call('mcp.status', { workspace: p.workspace, id })).servers).toEqual([]);
});
