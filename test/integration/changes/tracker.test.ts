import { readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { listTurns } from '#core/changes/changes.ts';
import { copiesCapBytes, measureCopies } from '#core/changes/copies.ts';
import { clearUnusedMirrors, measureMirrors, mirrorDirOf } from '#core/changes/tracker/storage.ts';
import { Tracker } from '#core/changes/tracker/tracker.ts';
import { isGreen } from '#shared/session/receipt.ts';
import { scratch } from '../../support/scratch.ts';
import { changeBench } from './bench.ts';

const pathsOf = (files) => files.map(({ path }) => path).sort();

describe('a command’s change is found', () => {
  test.each([
    ['with its size and time put back', 'cp -p a ../kept; echo two > a; touch -r ../kept a', ['a']],
    ['in a folder that was made again', 'rm -r d; mkdir d; echo one > d/x; sleep 0.05', []],
    ['deep in a new folder', 'mkdir -p p/q/r; echo x > p/q/r/s', ['p/q/r/s']],
    ['after two folders swapped names', 'mv d t; mv e d; mv t e', ['d/x', 'e/x']],
    ['through a new hard link', 'ln a b; echo more >> b', ['a', 'b']],
    ['after the root itself was replaced', 'cp -r . ../next; cd ..; rm -r root; mv next root; echo 2 > root/a', ['a']],
    ['and a touch is none', 'touch a d/x; cp a b; mv b a', []],
  ])('%s', async (_, work, expected) => {
    const dir = join(scratch({ 'root/a': 'one\n', 'root/d/x': 'one\n', 'root/e/x': 'other\n' }), 'root');
    const { request, command, list } = changeBench({}, { dir });
    request();
    await command(work);
    expect(pathsOf(list())).toEqual(expected);
    const turn = request();
    await command('echo later >> d/x');
    expect(pathsOf(list({ turn }))).toEqual(['d/x']);
  });

  test('after more events than the system’s queue holds', async () => {
    const { request, command, list, at } = changeBench({ a: '', b: '', 'd/late': 'one' });
    const queued = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
    request();
    await command(() => {
      for (let event = 0; event <= queued; event++) utimesSync(at(event % 2 ? 'a' : 'b'), event, event);
      writeFileSync(at('d/late'), 'two');
    });
    expect(pathsOf(list())).toEqual(['d/late']);
  });

  test('by the last scan, when no event tells of it', async () => {
    const { request, command, list, changes, session } = changeBench({ a: 'one' });
    request();
    await command('ln a ../other-name-$$; echo two >> ../other-name-$$; rm ../other-name-$$');
    await changes.settle(session, { thorough: true });
    expect(pathsOf(list())).toEqual(['a']);
  });
});

test('commands that change nothing store nothing', async () => {
  const { request, command, home, folder, logged } = changeBench({ a: '1', 'd/b': '2' });
  request();
  await command(() => {});
  const bytes = measureMirrors(home);
  for (let count = 0; count < 50; count++) await command(() => {});
  expect([measureMirrors(home), readdirSync(folder.copies), logged('files_changed')]).toEqual([bytes, [], []]);
});

describe('whose change it is', () => {
  test('between calls it is the user’s: the model is told, and undo keeps it', async () => {
    const { request, command, edit, save, list, logged, undo, text } = changeBench({ a: '1', b: '1', c: '1' });
    request();
    await command('echo 2 > a');
    await edit('c', '1', '2');
    save('b', 'mine');
    await command('true');
    expect(pathsOf(list())).toEqual(['a', 'c']);
    expect(logged('notice')).toMatchObject([{ text: expect.stringContaining('not by you: b.') }]);
    await undo();
    await command('true');
    expect([text('a'), text('b'), logged('notice').length]).toEqual(['1', 'mine', 1]);
  });

  test('while a job runs it may be either’s, and is undone only when included', async () => {
    const { request, command, save, jobs, changes, session, list, undo, text } = changeBench({ a: '1', b: '1' });
    request();
    jobs.running = true;
    await command('echo 2 > a');
    save('b', '2');
    jobs.running = false;
    await changes.settle(session);
    save('c', 'mine');
    await command('true');
    expect(list().map(({ path, unsure }) => [path, unsure])).toEqual([
      ['a', undefined],
      ['b', true],
    ]);
    expect(await undo()).toMatchObject({ restored: ['a'], skipped: [{ path: 'b' }] });
    await undo({ include: ['b'] });
    expect(text('b')).toBe('1');
  });

  test('during a command that can write nothing it is the user’s, unless a job runs', async () => {
    const { command, list, logged, jobs } = changeBench({ a: '1', b: '1' });
    await command('echo 2 > a', 'sleep 60; cat b');
    expect([list(), logged('notice')[0].text]).toEqual([[], expect.stringContaining('not by you: a.')]);
    jobs.running = true;
    await command('echo 2 > b', 'sleep 60');
    expect(list()).toMatchObject([{ path: 'b', unsure: true }]);
  });

  test('during a check, source may be the user’s, but not what the line names or a tool puts out', async () => {
    const files = {
      '.gitignore': '.env\ntmp',
      '.env': '1',
      tmp: '1',
      'src/a.js': '1',
      'src/b.js': '1',
      'src/c.ts': '1',
      'dist/a.js': '1',
    };
    const { command, list, undo, text, session } = changeBench({ ...files, 'Cargo.lock': '1' });
    await command('echo 1 > report.txt', 'npm test');
    expect(isGreen(session.state.receipt)).toBe(true);
    const byHand = 'mkdir web; echo 2 | tee .env NOTES.md src/a.js src/new.js web/a.tsx';
    const byTools = 'echo 2 | tee tmp src/b.js src/c.js dist/a.js Cargo.lock report.txt';
    const result = await command(`${byHand}; ${byTools}`, 'cd src && rm -f a && sed -i s/1/2/ b.js && npm test | tail');
    expect(pathsOf(list().filter(({ unsure }) => unsure))).toEqual([
      '.env',
      'NOTES.md',
      'src/a.js',
      'src/new.js',
      'web/a.tsx',
    ]);
    expect(result.text).toContain('Someone else may have changed NOTES.md, src/a.js, src/new.js, web/a.tsx meanwhile.');
    expect(isGreen(session.state.receipt)).toBe(false);
    await undo();
    expect(['src/a.js', 'src/b.js', 'report.txt'].map(text)).toEqual(['2\n', '1', undefined]);
  });

  test('another session’s write during a command is marked, and the command’s own work is not', async () => {
    const one = changeBench({ a: '1', b: '1' });
    const other = changeBench({}, one);
    one.request();
    other.request();
    await one.command(async () => {
      await other.edit('b', '1', '2');
      one.save('a', '2');
    });
    expect(one.list().map(({ path, unsure }) => [path, unsure])).toEqual([
      ['a', undefined],
      ['b', true],
    ]);
    expect(pathsOf(other.list())).toEqual(['b']);
  });
});

describe('what is not covered', () => {
  test('packages, a huge file and a nested repository are named, and never copied', async () => {
    const { request, command, changes, home, list, preview, span } = changeBench({
      'vendor/.git/HEAD': 'x',
      'target/a.c': '',
    });
    request();
    const { text } = await command(
      'mkdir -p node_modules/x __pycache__; echo 1 > node_modules/x/i.js; truncate -s 5G big; rm -r vendor; echo 1 > target/a.c',
    );
    const account =
      'Changed with no copy for undo: big (too large), node_modules (installed packages), vendor/.git (a repository).';
    expect([text.includes(account), (await preview()).notCovered]).toEqual([true, [account]]);
    expect(pathsOf(list())).toEqual(['target/a.c', 'vendor']);
    expect(pathsOf((await changes.coverage()).leftOut)).toEqual(['__pycache__', 'big', 'node_modules']);
    expect(measureMirrors(home)).toBeLessThan(10_000);
    expect((await command('mkdir node_modules/y')).text).toContain('node_modules (installed packages)');
    request();
    await command('echo 2 > target/a.c');
    expect(listTurns(span()).map(({ notCovered }) => notCovered)).toEqual([[account], []]);
  });

  test('past the cap on copies, what a command destroys is still saved, and the next one is not covered', async () => {
    const { command, request, sh, undo, text, folder, changes, jobs, session } = changeBench({ a: '1', b: 'mine' });
    await command('echo 2 > a');
    writeFileSync(join(folder.copies, 'earlier'), '');
    truncateSync(join(folder.copies, 'earlier'), copiesCapBytes - measureCopies(folder) - 2);
    measureCopies(folder);
    await command('echo three > a');
    const turn = request();
    jobs.running = true;
    await command('echo four > a');
    sh('rm b');
    await changes.settle(session);
    expect(await changes.coverage()).toEqual({ isCovered: false, why: expect.stringContaining('1.0 GB') });
    await undo({ turn, include: ['b'] });
    expect([text('a'), text('b')]).toEqual(['three\n', 'mine']);
  });

  test('a file that shrinks below the limit is not taken for a new one', async () => {
    const { request, command, undo, text } = changeBench({ big: 'x'.repeat(200) }, { limits: { maxFileBytes: 100 } });
    request();
    await command('printf small > big');
    await undo();
    expect(text('big')).toBe('small');
  });

  test('a name that is not UTF-8 is reported', async () => {
    const { request, command, sh } = changeBench();
    request();
    expect((await command("echo x > $'caf\\xe9'")).text).toContain('(unreadable)');
    sh('rm caf*');
  });

  const filesIn = (...folders: string[]) =>
    Object.fromEntries(folders.flatMap((folder) => [1, 2, 3].map((name) => [`${folder}/${name}`, 'x'.repeat(400)])));

  test('a folder of data that does not fit is left out, and the rest is covered', async () => {
    const { changes } = changeBench({ ...filesIn('data'), 'src/a': '1' }, { limits: { maxBytes: 1000 } });
    expect(await changes.coverage()).toEqual({ isCovered: true, leftOut: [{ path: 'data', reason: 'no_room' }] });
  });

  test.each([
    [
      'too large a root',
      () => changeBench(filesIn('a', 'b', 'c', 'd', 'e'), { limits: { maxBytes: 1500 } }),
      /too much/,
    ],
    ['the home folder', () => changeBench({}, { dir: homedir() }), /home folder/],
  ])('%s is not copied, and its commands say so', async (_, open, why) => {
    const { request, command, changes, home, logged } = open();
    request();
    await command(() => {});
    expect(await changes.coverage()).toEqual({ isCovered: false, why: expect.stringMatching(why) });
    expect(logged('tool_started')[0].untracked).toMatch(why);
    expect(measureMirrors(home)).toBeLessThan(100);
  });

  test('Belay’s own folder, inside the root, is not tracked', async () => {
    const dir = scratch({ 'home/settings.json': '{}' });
    const { request, command, list } = changeBench({}, { dir, home: join(dir, 'home') });
    request();
    await command('echo 1 > a');
    expect(pathsOf(list())).toEqual(['a']);
  });
});

describe('the mirror', () => {
  test('is shared by two trackers that take turns, as two processes do', async () => {
    const options = { home: scratch(), sessionsDir: scratch(), root: scratch({ a: '0' }) };
    const trackers = [new Tracker(options), new Tracker(options)];
    const [start] = await Promise.all(trackers.map((tracker) => tracker.look(({ position }) => position)));
    for (const text of ['1', '2', '3']) {
      writeFileSync(join(options.root, 'a'), text);
      await Promise.all(trackers.map((tracker) => tracker.look(() => {})));
    }
    for (const tracker of trackers) {
      const versions = await tracker.look(async (mirror) =>
        (await mirror.changesSince(start)).map(({ before }) => String(mirror.content(before))),
      );
      expect(versions).toEqual(['0', '1', '2']);
      await tracker.close();
    }
  });

  test.each([
    ['deleted', (dir) => rmSync(dir, { recursive: true })],
    ['cut short', (dir) => truncateSync(join(dir, 'journal'), statSync(join(dir, 'journal')).size - 5)],
    ['emptied of its contents', (dir) => truncateSync(join(dir, 'pack'))],
    ['overwritten', (dir) => writeFileSync(join(dir, 'journal'), `${'0'.repeat(16)}\nnonsense\n`)],
  ])('is made again when it has been %s', async (_, spoil) => {
    const { request, command, home, dir, undo, text } = changeBench({ a: '1' });
    await command('true');
    spoil(mirrorDirOf(home, dir));
    request();
    await command('rm a');
    await undo();
    expect(text('a')).toBe('1');
  });

  test('is cleared when it is unused or over the cap, but not while a call depends on it', async () => {
    const home = scratch();
    const [old, recent, busy] = [1, 2, 3].map(() => changeBench({ a: 'x'.repeat(1000) }, { home }));
    for (const bench of [old, recent]) await bench.command('true');
    await busy.startCommand('true');
    const kept = () => [old, recent, busy].map(({ dir }) => readdirSync(mirrorDirOf(home, dir)).includes('pack'));
    for (const { dir } of [old, busy]) utimesSync(join(mirrorDirOf(home, dir), 'lock'), 0, 0);
    clearUnusedMirrors(home);
    expect(kept()).toEqual([false, true, true]);
    clearUnusedMirrors(home, 100);
    expect(kept()).toEqual([false, false, true]);
  });
});
