import { chmodSync, existsSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { listTurns } from '#core/changes/changes.ts';
import { callChanges } from '#core/changes/versions.ts';
import { mask } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/text.ts';
import { editTool } from '#core/tools/files/edit.ts';
import { scratch } from '../../support/scratch.ts';
import { treeOf } from '../../support/tree.ts';
import { changeBench, secret } from './bench.ts';

const lines = (...texts: string[]) => texts.map((text) => `${text}\n`).join('');

test('changes are listed by turn and for the session, and steering starts no turn', async () => {
  const { request, edit, write, span, list, versions } = changeBench({ a: `1\n${secret}\n` });
  const first = request('First');
  await edit('a', '1\n', 'two\n');
  request('Also', true);
  await write('b', 'x\ny\n');
  const second = request('Second');
  await edit('a', 'two', 'three');
  expect(list()).toMatchObject([
    { path: 'a', status: 'edited', added: 1, removed: 1, undone: false },
    { path: 'b', status: 'created', added: 2, removed: 0, undone: false },
  ]);
  expect(listTurns(span())).toMatchObject([
    { turn: first, request: 'First', files: [{ path: 'a' }, { path: 'b' }] },
    { turn: second, files: [{ path: 'a', added: 1 }] },
  ]);
  expect(versions('a')).toMatchObject({ before: `1\n${mask}\n`, after: `three\n${mask}\n`, isCurrent: true });
  expect(versions('a', { turn: first })).toMatchObject({ after: `two\n${mask}\n`, isCurrent: false });
  expect(() => versions('../elsewhere')).toThrow(/not among/);
});

test('a line that the user typed between two edits is not shown as the agent’s, and survives the undo', async () => {
  const { request, edit, save, list, versions, undo, text } = changeBench({ a: lines('1', '2', '3') });
  request();
  await edit('a', '1', 'one');
  save('a', lines('one', '2', 'mine', '3'));
  await edit('a', '3', 'three');
  expect(list()).toMatchObject([{ added: 2, removed: 2 }]);
  expect(versions('a')).toMatchObject({ before: lines('1', '2', 'mine', '3'), isMixed: false });
  await undo();
  expect(text('a')).toBe(lines('1', '2', 'mine', '3'));
});

test('a call’s diff comes from the saved versions, whatever its arguments were', async () => {
  const { request, start, span, session } = changeBench({ a: lines('x', 'keep', 'x') });
  request();
  const { call_id } = await (
    await start(editTool, { path: 'a', old_str: 'x', new_str: 'y', replace_all: true })
  ).finish();
  expect(callChanges(span({ callId: call_id }), session.secrets).files[0].diff).toContain('-x\n+y\n keep\n-x\n+y\n');
});

test('moves, modes, links, images and binary files are each shown as what they are', async () => {
  const png = (last: number) => Buffer.of(0x89, 0x50, 0x4e, 0x47, 13, 10, 0, last);
  const { request, command, edit, save, list, versions, undo, tree } = changeBench({
    ...{ 'src/old': lines('1', '2'), run: 'x', 'logo.png': png(1), blob: Buffer.of(0, 1) },
  });
  const original = tree();
  request();
  await command('mkdir lib empty; mv src/old lib/new; rmdir src; chmod 755 run; ln -s run link; echo >> blob');
  await command(() => save('logo.png', png(2)));
  await edit('lib/new', '2', 'two');
  expect(Object.fromEntries(list().map((file) => [file.path, file]))).toMatchObject({
    'lib/new': { status: 'renamed', from: 'src/old', added: 1, removed: 1 },
    run: { mode: { before: '644', after: '755' } },
    link: { kind: 'link', status: 'created' },
    empty: { kind: 'folder', status: 'created' },
  });
  expect(list()).toHaveLength(6);
  expect(versions('logo.png')).toMatchObject({ kind: 'image', after: expect.stringMatching(/^data:image\/png/) });
  expect(versions('blob')).toMatchObject({ kind: 'binary', beforeBytes: 2, afterBytes: 3 });
  expect((await undo({ path: 'lib/new' })).restored).toEqual(['lib/new', 'src/old']);
  await undo();
  expect(tree()).toEqual(original);
});

test('a turn is undone to the byte and redone, any number of times', async () => {
  const { request, edit, write, undo, tree, list } = changeBench({ a: Buffer.from('caf\xe9\r\nn = 1\r\n', 'latin1') });
  const before = tree();
  const turn = request();
  await edit('a', '1', '2');
  await edit('a', '2', '3');
  await write('new/b', 'b');
  const after = tree();
  for (let round = 0; round < 2; round++) {
    expect(await undo({ turn })).toEqual({ restored: ['a', 'new/b'], skipped: [] });
    expect([tree(), list().map(({ undone }) => undone)]).toEqual([before, [true, true]]);
    expect(await undo({ turn })).toEqual({ restored: [], skipped: [] });
    await undo({ turn, redo: true });
    expect(tree()).toEqual(after);
  }
});

test.each(['one turn', 'two turns'])('redo brings back what was undone last, in %s', async (kind) => {
  const { request, edit, undo, text } = changeBench({ a: 'old' });
  request();
  await edit('a', 'old', 'BAD');
  await undo();
  if (kind === 'two turns') request();
  await edit('a', 'old', 'GOOD');
  await undo();
  expect([await undo({ redo: true }), text('a')]).toEqual([{ restored: ['a'], skipped: [] }, 'GOOD']);
});

test('after all is undone, redoing the first turn leaves the second undone', async () => {
  const { request, edit, undo, text, list } = changeBench({ a: '1' });
  const first = request();
  await edit('a', '1', '2');
  const second = request();
  await edit('a', '2', '3');
  await undo();
  await undo({ turn: first, redo: true });
  expect([text('a'), list({ turn: second })[0].undone]).toEqual(['2', true]);
});

test('overwriting a later turn says so first, and then lists that turn as undone', async () => {
  const { request, edit, undo, preview, text, list } = changeBench({ a: '1' });
  const turn = request();
  await edit('a', '1', '2');
  const second = request();
  await edit('a', '2', '3');
  expect((await preview({ turn })).files).toMatchObject([
    { action: 'leave', isConflict: true, message: expect.stringContaining('also reverses 1 other change') },
  ]);
  await undo({ turn, overwrite: ['a'] });
  expect([text('a'), list({ turn: second })[0].undone]).toEqual(['1', true]);
});

test('later work is a conflict and is kept; overwritten on request, it comes back with a redo', async () => {
  const { request, edit, undo, save, text } = changeBench({ a: '1', b: '1' });
  request();
  await edit('a', '1', '2');
  await edit('b', '1', '2');
  save('a', 'own');
  expect(await undo()).toMatchObject({ restored: ['b'], skipped: [{ path: 'a' }] });
  await undo({ overwrite: ['a'] });
  expect(text('a')).toBe('1');
  await undo({ redo: true });
  expect(text('a')).toBe('own');
  expect((await undo({ path: 'a' })).skipped).toHaveLength(1);
});

test('a hand edit that a redo overwrote is brought back by an undo', async () => {
  const { request, edit, undo, save, text } = changeBench({ a: '1' });
  request();
  await edit('a', '1', '2');
  await undo();
  save('a', 'own');
  await undo({ redo: true, overwrite: ['a'] });
  expect(text('a')).toBe('2');
  await undo();
  expect(text('a')).toBe('own');
});

test('work that an undo overwrote comes back with a redo after a later turn has edited the file', async () => {
  const { request, edit, undo, save, text } = changeBench({ f: lines(...'abcdefgh') });
  const turn = request();
  await edit('f', 'b', 'B');
  save('f', lines(...'a1cd2fgh'));
  await undo({ turn, overwrite: ['f'] });
  request();
  await edit('f', 'h', 'H');
  await undo({ turn, redo: true });
  expect(text('f')).toBe(lines(...'a1cd2fgH'));
});

test.each([
  ['a plain undo', []],
  ['an undo that overwrites', ['f']],
])(
  'switching between two versions with a redo that overwrites and %s keeps the hand work in each',
  async (_undo, overwrite) => {
    const { request, edit, undo, save, text } = changeBench({ f: 'old' });
    request();
    await edit('f', 'old', 'agent');
    save('f', 'first');
    await undo({ overwrite: ['f'] });
    save('f', 'second');
    for (let round = 0; round < 3; round++) {
      await undo({ redo: true, overwrite: ['f'] });
      expect(text('f')).toBe('first');
      await undo({ overwrite });
      expect(text('f')).toBe('second');
    }
  },
);

test('redoing a turn that another redo overwrote brings back the hand work made on top of it', async () => {
  const { request, edit, undo, save, text } = changeBench({ f: lines('b', 'c') });
  const first = request();
  await edit('f', 'b', 'B1');
  await undo();
  const second = request();
  await edit('f', 'b', 'B2');
  save('f', lines('B2', 'c', 'notes'));
  await undo({ turn: first, redo: true, overwrite: ['f'] });
  expect(text('f')).toBe(lines('B1', 'c'));
  await undo({ turn: second, redo: true });
  expect(text('f')).toBe(lines('B2', 'c', 'notes'));
});

test('after a take-back, undoing a deletion still brings back the hand work that was deleted', async () => {
  const { request, edit, command, undo, save, text, session } = changeBench({ f: lines('b') });
  const first = request();
  await edit('f', 'b', 'B');
  await undo();
  save('f', lines('b', 'mine'));
  const second = request();
  await command('rm f');
  const takeBack = session.state.seq + 1;
  await undo({ turn: first, redo: true, overwrite: ['f'] });
  save('f', lines('B', 'later'));
  await undo({ takeBack, overwrite: ['f'] });
  await undo({ turn: second });
  expect(text('f')).toBe(lines('b', 'mine'));
});

test('a folder that keeps a file from coming back is named', async () => {
  const { request, command, undo, save } = changeBench({ f: '1' });
  request();
  await command('rm f; mkdir f; echo x > f/made');
  save('f/mine', '2');
  expect(await undo()).toEqual({
    restored: ['f/made'],
    skipped: [{ path: 'f', message: 'It is a folder that holds other files.' }],
  });
});

test.each([
  ['a file', 'mv s/f g', 'echo shim > s/f', 'g'],
  ['a folder', 'mv s l', 'ln -s l s', 'l/f'],
])('%s that cannot get its old name back keeps the new one', async (_kind, move, byHand, moved) => {
  const { request, command, sh, undo, text } = changeBench({ 's/f': 'content', 's/other': '' });
  request();
  await command(move);
  sh(byHand);
  expect((await undo()).skipped).toContainEqual({ path: moved, message: 'It cannot be moved to s/f.' });
  expect(text(moved)).toBe('content');
});

test('a move is not redone by half, and is whole once it may overwrite', async () => {
  const { request, command, undo, save, text, tree } = changeBench({ f: 'content' });
  request();
  await command('mv f g');
  await undo();
  save('g', 'mine');
  await undo({ redo: true });
  expect([text('f'), text('g')]).toEqual(['content', 'mine']);
  await undo({ redo: true, overwrite: ['g'] });
  expect([Object.keys(tree()), text('g')]).toEqual([['g'], 'content']);
});

test('a change that was reversed by hand before its undo can be redone', async () => {
  const { request, edit, undo, save, text } = changeBench({ f: 'b' });
  request();
  await edit('f', 'b', 'B');
  save('f', 'b');
  await undo();
  await undo({ redo: true });
  expect(text('f')).toBe('B');
});

test('overwriting a turn leaves an earlier one undone', async () => {
  const { request, edit, undo, preview, save, text, list } = changeBench({ f: lines(...'abcdefgh') });
  const first = request();
  await edit('f', 'a', 'A');
  const turn = request();
  await edit('f', 'h', 'H');
  save('f', lines(...'Abcdefg1'));
  await undo({ turn: first });
  expect((await preview({ turn })).files[0].message).not.toContain('also reverses');
  await undo({ turn, overwrite: ['f'] });
  expect([text('f'), list({ turn: first })[0].undone]).toEqual([lines(...'abcdefgh'), true]);
  await undo({ turn, redo: true });
  expect(text('f')).toBe(lines(...'abcdefg1'));
});

test('a redo gives a file back the mode that it had', async () => {
  const { request, write, undo, at } = changeBench();
  request();
  await write('run', 'x');
  chmodSync(at('run'), 0o755);
  await undo();
  await undo({ redo: true });
  expect(statSync(at('run')).mode & 0o777).toBe(0o755);
});

test('one hunk is undone, which amends the turn that made it and can be taken back', async () => {
  const { request, edit, undo, versions, text, list, session } = changeBench({ a: lines('1', '2', '3', '4', '5') });
  const first = request();
  await edit('a', '1', 'one');
  await edit('a', '3', 'three');
  const second = request();
  await edit('a', '5', 'five');
  const { hunks, revision } = versions('a');
  expect(hunks.map(({ line }) => line)).toEqual([1, 3, 5]);
  await undo({ path: 'a', hunk: { index: 1, revision } });
  const takeBack = session.state.seq - 1;
  expect(text('a')).toBe(lines('one', '2', '3', '4', 'five'));
  expect([first, second].map((turn) => list({ turn })[0].added)).toEqual([1, 1]);
  await expect(undo({ path: 'a', hunk: { index: 1, revision } })).rejects.toThrow(/no longer as shown/);
  await undo({ takeBack });
  expect(text('a')).toBe(lines('one', '2', 'three', '4', 'five'));
  await undo();
  expect(text('a')).toBe(lines('1', '2', '3', '4', '5'));
});

test('an undo is refused when the disk has moved on since its preview', async () => {
  const { request, edit, undo, preview, save, text } = changeBench({ a: lines('1', '2', '3') });
  request();
  await edit('a', '1', 'one');
  const { fingerprint } = await preview();
  save('a', lines('one', '2', 'mine'));
  await expect(undo({ fingerprint })).rejects.toThrow(/since the preview/);
  expect(text('a')).toBe(lines('one', '2', 'mine'));
});

test.each([
  ['missing', (copy) => rmSync(copy)],
  ['damaged', (copy) => writeFileSync(copy, '\0')],
])('with its copy %s, a file is left alone', async (_, spoil) => {
  const { request, edit, undo, text, folder, versions } = changeBench({ a: '1' });
  request();
  await edit('a', '1', '2');
  spoil(join(folder.copies, sha256('1')));
  expect((await undo({ overwrite: ['a'] })).skipped[0].message).toMatch(/no saved copy/);
  expect([text('a'), versions('a').kind]).toEqual(['2', 'unavailable']);
});

test('undo touches no .git, and follows no link that has replaced a folder', async () => {
  const { request, edit, undo, at } = changeBench({ 'nested/.git/config': '1', 'src/a': '1' });
  const elsewhere = scratch({ a: '2' });
  request();
  await edit('nested/.git/config', '1', '2');
  await edit('src/a', '1', '2');
  rmSync(at('src'), { recursive: true });
  symlinkSync(elsewhere, at('src'));
  expect((await undo({ overwrite: ['nested/.git/config', 'src/a'] })).restored).toEqual([]);
  expect([treeOf(at('nested/.git')).config, treeOf(elsewhere).a]).toEqual(['100644 2', '100644 2']);
});

test('a folder that the agent made stays while it holds the user’s file', async () => {
  const { request, command, save, undo, tree } = changeBench();
  request();
  await command('mkdir out; echo 1 > out/made');
  save('out/results.csv', 'mine');
  expect(await undo()).toEqual({ restored: ['out/made'], skipped: [] });
  expect(Object.keys(tree())).toEqual(['out', 'out/results.csv']);
});

test('an undo that was cut off half-way shows what is left and can be finished', async () => {
  const { request, edit, undo, session, save, list, text } = changeBench({ a: '1', b: '1' });
  request();
  await edit('a', '1', '2');
  await edit('b', '1', '2');
  vi.spyOn(session, 'sync').mockImplementationOnce(() => {
    save('a', '1');
    throw new Error('Died');
  });
  await expect(undo()).rejects.toThrow('Died');
  expect(list().map(({ undone }) => undone)).toEqual([true, false]);
  expect((await undo()).restored).toEqual(['b']);
  await undo({ redo: true });
  expect([text('a'), text('b')]).toEqual(['2', '2']);
});

test('an undo that cannot be logged changes nothing', async () => {
  const { request, write, undo, session, at } = changeBench();
  request();
  await write('a', '1');
  vi.spyOn(session, 'append').mockImplementationOnce(() => {
    throw new Error('Disk full');
  });
  await expect(undo()).rejects.toThrow('Disk full');
  expect(existsSync(at('a'))).toBe(true);
});

test('an interrupted edit can be undone if it happened, and is no change if it did not', async () => {
  const { request, start, undo, list, text } = changeBench({ a: '1', b: '1' });
  request();
  await (await start(editTool, { path: 'a', old_str: '1', new_str: '2' })).act();
  await start(editTool, { path: 'b', old_str: '1', new_str: '2' });
  expect(list()).toMatchObject([{ path: 'a' }]);
  await undo();
  expect(text('a')).toBe('1');
});

test('undos and redos as the first version logged them still count', async () => {
  const { request, edit, session, save, list, undo, text } = changeBench({ a: '1' });
  const logOld = (of: number, before: string, after: string) => {
    save('a', after);
    const changes = [{ path: 'a', before: sha256(before), after: sha256(after), added: 1, removed: 1 }];
    return session.append('undo', { of: [of], changes }).seq;
  };
  const edited = request() + 1;
  await edit('a', '1', '2');
  const undone = logOld(edited, '2', '1');
  expect(list()[0].undone).toBe(true);
  logOld(undone, '1', '2');
  expect(list()[0].undone).toBe(false);
  logOld(edited, '2', '1');
  await undo({ redo: true });
  expect(text('a')).toBe('2');
});
