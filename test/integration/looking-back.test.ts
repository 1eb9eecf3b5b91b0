import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { untilFile } from '../support/conversation.ts';
import { frontEnd } from '../support/front-end.ts';
import { oddServer } from '../support/mcp.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

test('find counts every match, and reaches those in the middle of a command that was waited for', async () => {
  const command = `for n in $(seq 20000); do echo "row $n"; done; ${untilFile('go')}; printf 'old\\rnew\\n'; seq -f 'pin%g pin' 100`;
  const f = await frontEnd({
    replies: (_request, index) => {
      if (index === 1) writeFileSync(join(f.workspace, 'go'), '');
      return [call('bash', { command, timeout: 0.2 }), call('bash', { command: '' }), say('A PIN.')][index];
    },
  });
  const id = await f.begin('Count');
  await f.outcome(id);
  const callId = f.log('tool_started')[0].data.call_id;

  expect(await f.api.call('session.find', { id, query: 'pin' })).toMatchObject([
    { callId, part: 'target', count: 2 },
    { callId, part: 'output', count: 200 },
    { part: 'target', count: 2 },
    { part: 'text', count: 1 },
  ]);
  const excerpt = await f.api.call('call.excerpt', { id, callId, query: 'row 1500', index: 3 });
  expect(excerpt).toMatchObject({
    line: 15_002,
    index: 2,
    text: expect.stringContaining('row 15001\nrow 15002\nrow 15003'),
  });
  const whole = await f.api.call('call.output', { id, callId });
  expect([whole.startsWith('row 1\n'), whole.includes('\nnew\npin1 '), whole.endsWith('pin100 pin\n')]).toEqual([
    true,
    true,
    true,
  ]);
});

test("a second search has what a job has added to its call's diff since the first", async () => {
  const command = `echo first > a.txt; touch begun; ${untilFile('go')}; echo second > b.txt; touch ended`;
  const f = await frontEnd({
    replies: [
      call('bash', { command, background: true }),
      call('bash', { command: untilFile('begun') }),
      say('Begun.'),
    ],
  });
  const id = await f.begin('Start it');
  await f.outcome(id);
  const inDiffs = async (query: string) =>
    (await f.api.call('session.find', { id, query })).filter(({ part }) => part === 'diff').length;
  expect([await inDiffs('+first'), await inDiffs('+second')]).toEqual([1, 0]);

  writeFileSync(join(f.workspace, 'go'), '');
  await vi.waitFor(async () => {
    await f.api.call('changes.list', { id });
    expect([await inDiffs('+first'), await inDiffs('+second')]).toEqual([1, 1]);
  });
});

test('a search of the sessions sees the end of a long answer, and one that came since', async () => {
  const f = await frontEnd({ replies: [say(`${'Some words. '.repeat(1000)}walrus`), say('A narwhal.')] });
  const id = await f.begin('Tell');
  await f.outcome(id);
  const search = (query: string) => f.api.call('sessions.search', { query });
  expect([await search('walrus'), await search('narwhal')]).toMatchObject([[{ id }], []]);
  await f.api.call('session.send', { id, text: 'More' });
  await f.outcome(id);
  expect(await search('walrus narwhal')).toMatchObject([{ id }]);
});

test('what was shown of a reply outlasts Stop, and no model is shown it', async () => {
  const f = await frontEnd({ replies: [hang({ text: 'The first half of it. ' }), say('Done.')] });
  const id = await f.begin('Explain');
  await f.api.call('session.open', { id });
  await vi.waitFor(() => expect(JSON.stringify(f.pushes)).toContain('it. '), 20_000);
  await f.api.call('session.stop', { id });
  expect(f.log('reply_cut')[0].data.text).toBe('The first half of it. ');
  await f.api.call('session.resume', { id });
  await f.outcome(id);
  expect(f.seen()).not.toContain('first half');
});

test('the review of an MCP call names its cause to the user, the model and the export', async () => {
  const server = oddServer({ tools: [{ name: 'refund', does: 'hang' }] });
  const f = await frontEnd({
    replies: [
      call('note', { text: 'Refund first' }),
      call('mcp_call', { tool: 'mcp.shop.refund', arguments: {} }),
      say('Done.'),
    ],
  });
  writeFileSync(join(f.home, 'mcp.json'), JSON.stringify({ mcpServers: { shop: server.entry } }));
  const id = await f.begin('Refund');
  await vi.waitFor(() => expect(server.received('tools/call')).toHaveLength(1), 20_000);
  await f.api.call('session.stop', { id });
  const cause = 'It was stopped before the server answered.';
  expect((await f.api.call('session.review', { id }))[0].known[0]).toContain(cause);

  await f.api.call('session.acknowledge', { id, note: 'It went through.\nI checked.' });
  expect(await f.api.call('sessions.list', {})).toMatchObject([{ status: 'interrupted' }]);
  const { markdown } = await f.api.call('session.export', { id });
  for (const text of ['> Refund first', 'outcome unknown. Your note: It went through.\n  I checked.', cause])
    expect(markdown).toContain(text);
  await f.api.call('session.resume', { id });
  await f.outcome(id);
  expect(f.seen()).toContain(cause);
});
