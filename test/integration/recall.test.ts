import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { saveResult } from '#core/log/call-record.ts';
import { Session } from '#core/log/session.ts';
import { Memory } from '#core/recall/memory.ts';
import { recallTool } from '#core/tools/recall.ts';
import { scratch } from '../support/scratch.ts';
import { toolBench } from '../support/tool-context.ts';

function archive() {
  const { context, call } = toolBench(scratch());
  const { folder, secrets } = context;
  const session = Session.create(folder, context.workspace, secrets);
  const memory = new Memory(folder);
  onTestFinished(() => {
    memory.close();
    session.close();
  });
  const result = (text: string, { tool = 'bash', whole = '' } = {}) => {
    const ids = { call_id: `call${session.state.seq}`, tool, target: 'make' };
    session.append('tool_started', { ...ids, request: 'none' });
    const artifact = saveResult(folder, secrets, ids.call_id, {}, { text, is_error: false, exit_code: 0 });
    const full_output = whole ? folder.writeArtifact(`${ids.call_id}.txt`, whole) : undefined;
    return session.append('tool_finished', { ...ids, status: 'ok', text: '', arguments: {}, artifact, full_output })
      .seq;
  };
  const found = async (query: string) => (await memory.search(query, { limit: 4 })).map(({ seq }) => seq);
  const recall = (input: Record<string, unknown>) => call(recallTool(memory), input);
  return { context, folder, session, memory, result, found, recall };
}

test('at least 95 of 100 facts among 5,000 results are in the first four pages', async () => {
  const { memory, result } = archive();
  let state = 1;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const word = (rank: number) => [...String(Math.floor(rank))].map((digit) => `${'bkmprtvzgl'[+digit]}o`).join('');
  // Word frequencies fall off as in real text, and facts use the same words as the noise.
  const noise = (length: number) => Array.from({ length }, () => word(5000 ** random())).join(' ');
  const facts: { text: string; query: string }[] = [];
  for (let index = 0; index < 5000; index++) {
    if (index % 50 !== 7) {
      result(noise(20 + random() * 200));
      continue;
    }
    const words = Array.from({ length: 8 }, () => word(200 + random() * 4800));
    const text = words.join(' ');
    facts.push({ text, query: `what was the ${words[5]} ${noise(2)} of ${words[0]} ${words[3]}?` });
    result('shortened', { whole: `${noise(random() * 600)}\n${text}\n${noise(random() * 600)}` });
  }
  let right = 0;
  for (const { text, query } of facts) {
    if ((await memory.search(query, { limit: 4 })).some((hit) => hit.text.includes(text))) right++;
  }
  expect(right).toBeGreaterThanOrEqual(95);
});

test.each([
  ['src/net/retry-policy.ts', 'at src/net/retry-policy.ts:12'],
  ['max_pool_size', 'MAX_POOL_SIZE = 3'],
  ['http header', 'function parseHTTPHeader()'],
  ['parsehttpheader', 'function parseHTTPHeader()'],
  ['"timeout" AND (NEAR* -x:', 'a timeout here'],
  ['连接失败', '错误：数据库连接失败了'],
  ['cafe failing', 'the café fails'],
])('%s finds %s', async (query, text) => {
  const { result, found } = archive();
  result('unrelated output');
  const seq = result(text);
  expect(await found(query)).toEqual([seq]);
});

test('any text is a valid query', async () => {
  const { result, found } = archive();
  const seq = result('needle');
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), async (text) => {
      expect(await found(`needle ${text}`)).toEqual([seq]);
    }),
  );
});

test("pages carry their provenance, and leave out repeats and recall's own results", async () => {
  const { session, result, memory } = archive();
  session.append('user', { text: 'keep the zebra' });
  result('zebra found');
  result('zebra found');
  result('zebra recalled', { tool: 'recall' });
  session.append('final', { status: 'completed', summary: 'zebra kept' });
  const hits = await memory.search('zebra', { limit: 9 });
  expect(hits.map(({ provenance }) => provenance).sort()).toEqual(['conversation', 'instruction', 'past effect']);
  expect(await memory.search('zebra', { limit: 9, beforeSeq: 3 })).toMatchObject([{ seq: 2 }]);
});

test.each<[string, (path: string) => void]>([
  ['deleted', (path) => rmSync(path)],
  ['overwritten', (path) => writeFileSync(path, 'no database '.repeat(999))],
  ['cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, 5000))],
  ['damaged inside', (path) => writeFileSync(path, readFileSync(path).fill(7, 4096, 12_288))],
])('an index that was %s rebuilds itself, privately', async (_how, damage) => {
  const { folder, memory, result, found } = archive();
  const seq = result('needle');
  await found('needle');
  memory.close();
  damage(folder.index);
  const reopened = new Memory(folder);
  onTestFinished(() => reopened.close());
  expect(await reopened.search('needle', { limit: 4 })).toMatchObject([{ seq }]);
  expect(statSync(folder.index).mode & 0o777).toBe(0o600);
});

test('an index of a log that has since been rewritten is replaced', async () => {
  const { folder, session, found } = archive();
  session.append('user', { text: 'apple' });
  session.append('user', { text: 'last' });
  expect(await found('apple')).toEqual([2]);
  writeFileSync(folder.log, readFileSync(folder.log, 'utf8').replace('apple', 'blueberry'));
  expect([await found('apple'), await found('blueberry')]).toEqual([[], [2]]);
});

test('indexing happens after indexSoon has returned', async () => {
  const { folder, memory, result } = archive();
  result('needle');
  memory.indexSoon();
  expect(existsSync(folder.index)).toBe(false);
  await vi.waitFor(() => expect(readFileSync(folder.index).includes('needl')).toBe(true), 20_000);
});

test('a new request gets only pages that bear on it, and a first one opens no index', async () => {
  const { folder, session, memory, result } = archive();
  session.append('user', { text: 'invoice rounding is wrong' });
  expect(await memory.relevantPages('invoice rounding is wrong', 2)).toEqual([]);
  expect(existsSync(folder.index)).toBe(false);
  for (let index = 0; index < 30; index++) result(`test ${index} passed in the run`);
  const seq = result('invoice total: rounding differs in compute_total');
  const pages = async (request: string) => (await memory.relevantPages(request, 999)).map((hit) => hit.seq);
  expect(await pages('fix the invoice rounding')).toEqual([seq]);
  expect(await pages('please document and rename compute_total before lunch tomorrow')).toEqual([seq]);
  expect(await pages('run the test')).toEqual([]);
  expect(await pages('add a dark theme to the invoice page')).toEqual([]);
});

test('paging from the start of a call gives back its whole output within the limit', async () => {
  const { context, result, recall } = archive();
  context.resultBytes = 1000;
  const whole = 'é漢😀 line\n'.repeat(500);
  const record_seq = result('shortened', { whole }) - 1;
  let read = '';
  for (let offset = 0; !Number.isNaN(offset); ) {
    const { text } = await recall({ record_seq, offset });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1000);
    read += text.slice(text.indexOf('\n') + 1, text.lastIndexOf('\n'));
    offset = Number(/offset (\d+)\]$/.exec(text)?.[1]);
  }
  expect(read).toBe(whole);
  expect(await recall({ record_seq, offset: 1e6 })).toMatchObject({ status: 'error' });
  expect(await recall({ record_seq: 99 })).toMatchObject({ status: 'error' });
});

test('a request is read and searched with its text attachments', async () => {
  const { folder, session, recall } = archive();
  const artifact = folder.writeArtifact('paste.txt', 'a pasted walrus');
  session.append('user', { text: 'see', attachments: [{ name: 'paste', mime: 'text/plain', bytes: 15, artifact }] });
  expect((await recall({ record_seq: 2 })).text).toContain('a pasted walrus');
  expect((await recall({ query: 'walrus' })).text).toContain('[instruction, seq 2, offset 0');
});

test('where SQLite cannot load, only searching reports it', async () => {
  const { memory, result, recall } = archive();
  const record_seq = result('invoice rounding');
  const versions = vi.spyOn(process, 'versions', 'get').mockReturnValue({ ...process.versions, napi: '9' });
  onTestFinished(() => versions.mockRestore());
  expect(await memory.relevantPages('invoice rounding', 99)).toEqual([]);
  expect(await recall({ query: 'invoice' })).toMatchObject({
    status: 'error',
    text: expect.stringContaining('Node 22'),
  });
  expect((await recall({ record_seq })).text).toContain('invoice rounding');
});
