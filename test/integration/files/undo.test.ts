import { existsSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { fileVersions, listChanges } from '#core/changes/changes.ts';
import { applyUndo, previewUndo } from '#core/changes/undo.ts';
import { SessionFolder } from '#core/log/folder.ts';
import { Session } from '#core/log/session.ts';
import { mask } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/text.ts';
import { editTool } from '#core/tools/files/edit.ts';
import { writeTool } from '#core/tools/files/write.ts';
import { scratch } from '../../support/scratch.ts';
import { fileBench, secret } from './bench.ts';

afterEach(() => vi.useRealTimers());

function loggedBench(files: Record<string, string | Uint8Array>) {
  const bench = fileBench(files);
  const { folder, secrets } = bench.context;
  const session = Session.create(folder, bench.dir, secrets);
  onTestFinished(() => session.close());
  const scope = (rest = {}) => ({ folder, workspace: bench.dir, redo: false, ...rest });

  /** Logs a call up to the point of its effect, and returns the rest of it. */
  async function start(tool, input) {
    const plan = await tool.plan(input, bench.context);
    const call = { call_id: `c${session.state.seq}`, tool: tool.name, target: plan.target };
    await plan.prepare();
    session.append('tool_started', { ...call, request: '', effect: 'file', change: plan.change });
    const act = () => plan.run({ unprompted: false });
    const finish = async () => session.append('tool_finished', { ...call, ...(await act()), arguments: {} });
    return { act, finish };
  }

  return {
    ...bench,
    session,
    scope,
    start,
    request: (text = 'Go', steering = false) => session.append('user', { text, steering }).seq,
    edit: async (path, old_str, new_str) => (await start(editTool, { path, old_str, new_str })).finish(),
    write: async (path, file_text) => (await start(writeTool, { path, file_text })).finish(),
    undo: (rest = {}, overwrite = []) => applyUndo(scope(rest), overwrite, (data) => session.append('undo', data)),
  };
}

test('changes are listed by turn and for the session, and steering starts no turn', async () => {
  const { request, edit, write, scope, context } = loggedBench({ a: `1\n${secret}\n` });
  const first = request('First');
  await edit('a', '1\n', 'two\n');
  request('Also', true);
  await write('b', 'x\ny\n');
  const second = request('Second');
  await edit('a', 'two', 'three');
  const { files, turns, copies } = listChanges(scope());
  expect(files).toEqual([
    { path: 'a', created: false, added: 1, removed: 1, undone: false },
    { path: 'b', created: true, added: 2, removed: 0, undone: false },
  ]);
  expect(turns).toMatchObject([
    { turn: first, request: 'First', files: [{ path: 'a' }, { path: 'b' }] },
    { turn: second, files: [{ path: 'a', added: 1 }] },
  ]);
  expect(copies.bytes).toBe(3 * secret.length + 19);
  const versions = (rest) => fileVersions(scope(rest), context.secrets);
  expect(versions({ path: 'a' })).toEqual({ before: `1\n${mask}\n`, after: `three\n${mask}\n` });
  expect(versions({ path: 'a', turn: second }).before).toMatch(/^two/);
  expect(() => versions({ path: '../elsewhere' })).toThrow(/not among/);
});

test('a turn is undone to the byte and redone, any number of times', async () => {
  const original = Buffer.from('caf\xe9\r\nn = 1\r\n', 'latin1');
  const { request, edit, write, undo, bytes, text, at, scope } = loggedBench({ a: original });
  const turn = request();
  await edit('a', '1', '2');
  await edit('a', '2', '3');
  await write('new/b', 'b');
  for (let round = 0; round < 2; round++) {
    expect(await undo({ turn })).toEqual({ restored: ['a', 'new/b'], skipped: [] });
    expect([bytes('a'), existsSync(at('new/b'))]).toEqual([original, false]);
    expect(listChanges(scope()).files.map(({ undone }) => undone)).toEqual([true, true]);
    expect(await undo({ turn })).toEqual({ restored: [], skipped: [] });
    await undo({ turn, redo: true });
    expect([text('a').slice(-3), text('new/b')]).toEqual(['3\r\n', 'b']);
  }
});

test('one file is undone or redone without the others', async () => {
  const { request, edit, undo, text } = loggedBench({ a: '1', b: '1' });
  const turn = request();
  await edit('a', '1', '2');
  await edit('b', '1', '2');
  await undo({ turn, path: 'a' });
  expect([text('a'), text('b')]).toEqual(['1', '2']);
  await undo({ turn });
  await undo({ turn, path: 'b', redo: true });
  expect([text('a'), text('b')]).toEqual(['1', '2']);
});

test('turns are undone from the latest back, and redone together', async () => {
  const { request, edit, undo, text } = loggedBench({ a: '1' });
  const first = request();
  await edit('a', '1', '2');
  const second = request();
  await edit('a', '2', '3');
  expect((await undo({ turn: first })).restored).toEqual([]);
  await undo({ turn: second });
  await undo({ turn: first });
  expect(text('a')).toBe('1');
  await undo({ redo: true });
  expect(text('a')).toBe('3');
});

test('the preview names what a command made, and the undo leaves it', async () => {
  const { request, edit, undo, session, scope, at, text } = loggedBench({ a: '1', 'out/results.csv': 'x', mine: '' });
  const turn = request();
  await edit('a', '1', '2');
  const call = { call_id: 'run', tool: 'bash', target: './script' };
  vi.setSystemTime(1000e3);
  session.append('tool_started', { ...call, request: '', effect: 'command' });
  utimesSync(at('out/results.csv'), 1500, 1500);
  vi.setSystemTime(2000e3);
  session.append('tool_finished', { ...call, status: 'ok', text: '', arguments: {} });
  expect(await previewUndo(scope({ turn }))).toEqual({
    files: [{ path: 'a', action: 'restore' }],
    commandFiles: ['out/results.csv'],
    commandFilesIncomplete: false,
    ranCommands: true,
  });
  expect(text('a')).toBe('2');
  await undo({ turn });
  expect([text('a'), text('out/results.csv')]).toEqual(['1', 'x']);
});

test('later work is a conflict and is kept; overwritten on request, it comes back with a redo', async () => {
  const { request, edit, undo, scope, at, text } = loggedBench({ a: '1', b: '1' });
  request();
  await edit('a', '1', '2');
  await edit('b', '1', '2');
  writeFileSync(at('a'), 'own');
  expect((await previewUndo(scope())).files[0].obstacle?.kind).toBe('conflict');
  expect(await undo()).toMatchObject({ restored: ['b'], skipped: [{ path: 'a' }] });
  expect(text('a')).toBe('own');
  await undo({}, ['a']);
  expect(text('a')).toBe('1');
  await undo({ redo: true });
  expect(text('a')).toBe('own');
});

test("work done between two of the agent's edits is a conflict too", async () => {
  const { request, edit, undo, at, text } = loggedBench({ a: '1' });
  request();
  await edit('a', '1', '2');
  writeFileSync(at('a'), '2 own');
  await edit('a', '2', '3');
  expect((await undo()).skipped).toHaveLength(1);
  expect(text('a')).toBe('3 own');
});

test.each([
  ['missing', (copy) => rmSync(copy)],
  ['damaged', (copy) => writeFileSync(copy, '\0')],
])('with its copy %s, a file is left alone', async (_, spoil) => {
  const { request, edit, undo, text, context, scope } = loggedBench({ a: '1' });
  request();
  await edit('a', '1', '2');
  spoil(join(context.folder.copies, sha256('1')));
  expect((await undo({}, ['a'])).skipped[0].message).toMatch(/no saved copy/);
  expect(text('a')).toBe('2');
  expect(fileVersions(scope({ path: 'a' }), context.secrets)).toHaveProperty('unavailable');
});

test('undo touches no .git, and follows no link that has replaced a folder', async () => {
  const { request, edit, undo, text, at } = loggedBench({ 'nested/.git/config': '1', 'src/a': '1' });
  request();
  await edit('nested/.git/config', '1', '2');
  await edit('src/a', '1', '2');
  rmSync(at('src'), { recursive: true });
  symlinkSync(scratch({ a: '2' }), at('src'));
  expect((await undo({}, ['nested/.git/config', 'src/a'])).restored).toEqual([]);
  expect([text('nested/.git/config'), text('src/a')]).toEqual(['2', '2']);
});

test('after a restart, an undo that was cut off half-way shows what is left and can be finished', async () => {
  const { request, edit, undo, scope, session, at, text, dir, context } = loggedBench({ a: '1', b: '1' });
  request();
  await edit('a', '1', '2');
  await edit('b', '1', '2');
  const dieAfterOneFile = (data) => {
    session.append('undo', data);
    writeFileSync(at('a'), '1');
    throw new Error('Died');
  };
  await expect(applyUndo(scope(), [], dieAfterOneFile)).rejects.toThrow('Died');
  vi.resetModules();
  const restarted = await import('#core/changes/changes.ts');
  const { files } = restarted.listChanges({ folder: new SessionFolder(context.folder.dir), workspace: dir });
  expect(files.map(({ undone }) => undone)).toEqual([true, false]);
  expect((await undo()).restored).toEqual(['b']);
  await undo({ redo: true });
  expect([text('a'), text('b'), readdirSync(dir)]).toEqual(['2', '2', ['a', 'b']]);
});

test('an undo that cannot be logged changes nothing', async () => {
  const { request, edit, scope, text } = loggedBench({ a: '1' });
  request();
  await edit('a', '1', '2');
  const fail = () => {
    throw new Error('Disk full');
  };
  await expect(applyUndo(scope(), [], fail)).rejects.toThrow('Disk full');
  expect(text('a')).toBe('2');
});

test('an interrupted edit can be undone if it happened, and is no change if it did not', async () => {
  const { request, start, undo, scope, text } = loggedBench({ a: '1', b: '1' });
  request();
  await (await start(editTool, { path: 'a', old_str: '1', new_str: '2' })).act();
  await start(editTool, { path: 'b', old_str: '1', new_str: '2' });
  expect(listChanges(scope()).files).toMatchObject([{ path: 'a' }]);
  await undo();
  expect(text('a')).toBe('1');
});
