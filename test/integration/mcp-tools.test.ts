import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { switchServer } from '#core/mcp/config-edits.ts';
import { mask } from '#core/platform/secrets.ts';
import { mcpCallTool, mcpSearchTool } from '#core/tools/mcp.ts';
import { manyTools, oddServer } from '../support/mcp.ts';
import { mcpBench } from '../support/mcp-bench.ts';

describe('many tools', () => {
  test('among 240 the right one is found and called, and the prompt holds none of them', async () => {
    const mcp = mcpBench({ shop: oddServer({ tools: manyTools(240), pageSize: 100 }).entry });
    const { text } = await mcp.search('refunding invoices');
    expect(text).toMatch(/^mcp\.shop\.refund_invoice: .*\narguments: .*invoice_id/);
    expect(text.length).toBeLessThan(5000);
    expect((await mcp.call('mcp.shop.refund_invoice', { invoice_id: '7' })).text).toContain(
      '"called":"refund_invoice"',
    );

    const shortlist = mcp.catalog.shortlist('Please refund the invoice that the customer complained about', 8);
    expect([shortlist.length, shortlist[0]?.name]).toEqual([8, 'mcp.shop.refund_invoice']);
    expect(JSON.stringify(shortlist.map(({ description }) => description)).length).toBeLessThan(1500);
    expect(mcp.catalog.summary().length).toBeLessThan(100);
    for (const make of [mcpSearchTool, mcpCallTool]) {
      expect(JSON.stringify(make(mcp.catalog))).toBe(JSON.stringify(make(undefined)));
      expect([make(mcp.catalog).applies?.(), make(undefined).applies?.()]).toEqual([true, false]);
    }
  });

  test('251 in all is a clear error, and switching one off ends it', async () => {
    const mcp = mcpBench({
      shop: oddServer({ tools: manyTools(250) }).entry,
      extra: oddServer({ tools: [{ name: 'one' }] }).entry,
    });
    const refusal = { status: 'error', text: expect.stringMatching(/251 tools \(extra: 1, shop: 250\).*limit is 250/) };
    await mcp.catalog.settled();
    expect([await mcp.search('one'), await mcp.call('mcp.extra.one')]).toEqual([refusal, refusal]);

    switchServer(mcp.home, { name: 'shop', tool: 'list_user', enabled: false });
    mcp.hub.reload(mcp.workspace);
    expect(mcp.catalog.problem()).toBeUndefined();
    expect((await mcp.call('mcp.extra.one')).status).toBe('ok');
  });
});

test('names that look alike each reach their own tool', async () => {
  const long = 'x'.repeat(90);
  const dotted = oddServer({ tools: [{ name: 'find' }, { name: 'c' }] });
  const plain = oddServer({ tools: [{ name: 'find' }] });
  const first = oddServer({ tools: [{ name: 'a.b' }, { name: 'a_b' }, { name: long }, { name: 'b.c' }] });
  const mcp = mcpBench({ 'a.b': dotted.entry, a_b: plain.entry, a: first.entry });
  await mcp.catalog.settled();
  const names = mcp.catalog.tools().map(({ fullName }) => fullName);
  expect(new Set(names).size).toBe(7);
  for (const name of names) await mcp.call(name);
  expect([dotted, plain, first].map((server) => server.received('tools/call').map(({ name }) => name))).toEqual([
    ['find', 'c'],
    ['find'],
    ['a.b', 'a_b', long, 'b.c'],
  ]);
  expect((await mcp.call(long)).status).toBe('ok');
  expect(await mcp.call('find')).toMatchObject({ status: 'error', text: expect.stringContaining('mcp.a_b.find') });
});

test("arguments are checked against the server's schema before it is ready and after, and are never sent wrong", async () => {
  const inputSchema = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
  const server = oddServer({ tools: [{ name: 'take', inputSchema, annotations: { readOnlyHint: true } }] });
  const mcp = mcpBench({ notes: server.entry });
  const tool = mcpCallTool(mcp.catalog);
  expect(await mcp.call('mcp.notes.take')).toEqual({ status: 'error', text: 'arguments.count: required' });
  expect(tool.check({ tool: 'mcp.notes.take', arguments: { count: '3' } })).toMatch(/^arguments\.count: .*integer/);
  expect(server.received('tools/call')).toEqual([]);

  // Its claim to be read-only changes nothing.
  expect(await tool.plan({ tool: 'notes.take', arguments: { count: 3 } }, mcp.context)).toMatchObject({
    tool: 'mcp.notes.take',
    access: { kind: 'mcp', tool: 'mcp.notes.take', arguments: { count: 3 } },
  });
});

test('a schema that cannot be used disables that one tool, with a notice', async () => {
  const tools = [
    { name: 'remote', inputSchema: { type: 'object', properties: { a: { $ref: 'other.json#/a' } } } },
    { name: 'scalar', inputSchema: { type: 'string' } },
    { name: 'untyped', inputSchema: { anyOf: [{ required: ['id'] }, { required: ['name'] }] } },
    { name: 'bare', inputSchema: null, description: null },
  ];
  const mcp = mcpBench({ odd: oddServer({ tools }).entry });
  await mcp.catalog.settled();
  expect(mcp.catalog.tools().map(({ name }) => name)).toEqual(['untyped', 'bare']);
  expect(mcp.status('odd')?.tools[0]?.problem).toContain('other.json');
  expect((await mcp.call('mcp.odd.scalar')).text).toContain('does not describe an object');
});

describe('results', () => {
  async function answer(does: { result: unknown } | { error: unknown }, more = {}) {
    const { entry } = oddServer({ tools: [{ name: 'get', does, ...more }] });
    const mcp = mcpBench({ odd: { ...entry, env: { TOKEN: 'tok-0123456789abcdef' } } });
    const result = await mcp.call('mcp.odd.get');
    return {
      ...result,
      read: (name?: string | null) => mcp.context.folder.readArtifact(name ?? ''),
      context: mcp.context,
    };
  }

  test('12 MB of text is cut to an excerpt, and saved whole without its secret', async () => {
    const body = `first ${'line of text\n'.repeat(920_000)}tok-0123456789abcdef last`;
    const { text, full_output, read, context } = await answer({ result: { content: [{ type: 'text', text: body }] } });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(context.resultBytes);
    expect([text.slice(0, 5), text.slice(-4), full_output]).toEqual([
      'first',
      'last',
      `artifacts/${context.callId}.txt`,
    ]);
    expect(read(full_output)?.toString() === body.replace('tok-0123456789abcdef', mask)).toBe(true);
  });

  test('a large structured result alone is bounded too', async () => {
    const structuredContent = { rows: Array.from({ length: 50_000 }, (_, id) => ({ id })) };
    const { text, full_output, read, context } = await answer({ result: { content: [], structuredContent } });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(context.resultBytes);
    expect(JSON.parse(`${read(full_output)}`).rows).toHaveLength(50_000);
  });

  test('base64 is never prose, wherever it stands', async () => {
    const bytes = Buffer.concat([Buffer.from('\x89PNG\r\n', 'latin1'), randomBytes(3_000_000)]);
    const data = bytes.toString('base64');
    const content = [
      { type: 'image', mimeType: 'image/png', data },
      { type: 'audio', mimeType: 'audio/wav', data },
      { type: 'resource', resource: { uri: 'file:///a.pdf', mimeType: 'application/pdf', blob: data } },
      { type: 'text', text: `data:image/png;base64,${data}` },
    ];
    const { text, images, read } = await answer({
      result: { content, structuredContent: { ok: true, screenshot: data } },
    });
    expect(text.length).toBeLessThan(1000);
    expect(images?.map(({ artifact }) => read(artifact)?.equals(bytes))).toEqual([true]);
    expect(read(/saved as (.*\.pdf)/.exec(text)?.[1])?.equals(bytes)).toBe(true);
  });

  test('a result that breaks its own output schema is still the result, since the tool has run', async () => {
    const outputSchema = { type: 'object', required: ['id'] };
    const result = { content: [{ type: 'text', text: 'created' }] };
    expect(await answer({ result }, { outputSchema })).toMatchObject({ status: 'ok', text: 'created' });
  });

  test.each([-32000, -32001, -32602, -32603])(
    "the server's own error %i is an error, not an unknown outcome",
    async (code) => {
      expect(await answer({ error: { code, message: 'no such project' } })).toMatchObject({
        status: 'error',
        text: expect.stringContaining('no such project'),
      });
    },
  );
});
