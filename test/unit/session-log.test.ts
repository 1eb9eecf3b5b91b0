import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { CappedFile, readCappedEnd } from '#core/log/capped-file.ts';
import { isLocked, lockSession } from '#core/log/lock.ts';
import { readEvents, readPage } from '#core/log/log-reader.ts';
import { hasTornTail, recoverLog, stateOfDamaged } from '#core/log/recovery.ts';
import { Session } from '#core/log/session.ts';
import { readState } from '#core/log/state-cache.ts';
import { SessionStore } from '#core/log/store.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { scratch } from '../support/scratch.ts';

const secrets = new Secrets();

function written(texts: string[]) {
  const folder = new SessionStore(scratch()).create((made) => made);
  const session = Session.create(folder, '/project', secrets);
  for (const text of texts) session.append('user', { text });
  session.close();
  return folder;
}
const numbered = (length: number) => Array.from({ length }, (_, index) => `message ${index + 2}`);
const textsOf = (folder) => [...readEvents(folder)].flatMap((event) => (event.kind === 'user' ? event.data.text : []));

function rewrite(folder, change: (lines: string[]) => void) {
  const lines = readFileSync(folder.log, 'utf8').split('\n');
  change(lines);
  writeFileSync(folder.log, lines.join('\n'));
}

test('a log cut at any byte opens with every complete record, and takes new ones', () => {
  const texts = ['héllo 🧗', 'two\nlines', '你好'];
  const folder = written(texts);
  const whole = readFileSync(folder.log);
  for (let cut = 0; cut <= whole.length; cut++) {
    writeFileSync(folder.log, whole.subarray(0, cut));
    const complete = whole.subarray(0, cut).filter((byte) => byte === 0x0a).length;
    const session = Session.open(folder, secrets);
    session.append('user', { text: 'after' });
    session.close();
    expect(textsOf(folder)).toEqual([...texts.slice(0, Math.max(0, complete - 1)), 'after']);
  }
});

test('a tail of zero bytes is set aside, and the log says where', () => {
  const folder = written(['kept']);
  appendFileSync(folder.log, Buffer.alloc(1200));
  expect(hasTornTail(folder)).toBe(true);
  Session.open(folder, secrets).close();
  expect(hasTornTail(folder)).toBe(false);
  const last = [...readEvents(folder)].at(-1);
  expect(last).toMatchObject({ seq: 3, kind: 'log_repaired', data: { torn_tail: true } });
  expect(readFileSync(join(folder.dir, last.data.kept_as))).toEqual(Buffer.alloc(1200));
});

test('a damaged line is named, and a repair keeps the original and every good record at its seq', () => {
  const folder = written(numbered(899));
  rewrite(folder, (lines) => lines.splice(39, 1, '\0'.repeat(80)));
  const damaged = readFileSync(folder.log);
  expect(() => Session.open(folder, secrets)).toThrow(/Line 40 of .* is damaged/);
  expect(() => readState(folder)).toThrow(/Line 40/);

  const repair = recoverLog(folder);
  expect(repair?.lines).toEqual([40]);
  expect(readFileSync(join(folder.dir, repair.kept_as))).toEqual(damaged);
  expect(textsOf(folder)).toEqual(numbered(899).filter((text) => text !== 'message 40'));
  expect([...readEvents(folder)][40]).toMatchObject({ seq: 41, data: { text: 'message 41' } });
  expect(recoverLog(folder)).toBeUndefined();
});

test('a repair recovers both of two records that ran together', () => {
  const folder = written(numbered(5));
  rewrite(folder, (lines) => lines.splice(2, 2, lines[2] + lines[3]));
  expect(recoverLog(folder)?.lines).toEqual([3]);
  expect(textsOf(folder)).toEqual(numbered(5));
});

test('unknown kinds and fields are passed over, and another version is refused and left alone', () => {
  const folder = written(['one']);
  const add = (fields) =>
    appendFileSync(folder.log, `${JSON.stringify({ version: 1, session_id: folder.id, time: 1, ...fields })}\n`);
  add({ seq: 3, kind: 'from_the_future', data: {} });
  add({ seq: 4, kind: 'user', data: { text: 'two', extra: 1 }, extra: 1 });
  expect(textsOf(folder)).toEqual(['one', 'two']);
  add({ version: 2, seq: 5, kind: 'user', data: { text: 'three' } });
  const before = readFileSync(folder.log);
  expect(() => Session.open(folder, secrets)).toThrow(/format version 2/);
  expect(() => recoverLog(folder)).toThrow(/format version 2/);
  expect(readFileSync(folder.log)).toEqual(before);
});

const call = { call_id: 'a', tool: 'bash', target: 'ls' };
test.each([
  ['mode_changed', { mode: 'turbo' }, { data: { mode: 'read-only' } }],
  ['tool_started', { ...call, request: 'r', effect: 'browser' }, { data: { effect: 'remote' } }],
  ['tool_finished', { ...call, status: 'partial', arguments: {} }, { data: { status: 'error' } }],
  [
    'final',
    { status: 'planned', summary: 'kept', pause: { reason: 'quota' } },
    { data: { status: 'needs_input', summary: 'kept', pause: { reason: 'blocked' } } },
  ],
  [
    'approval_requested',
    { ...call, reason: '', preview: { kind: 'hologram' }, rules: [], fingerprint: '' },
    { kind: 'unrecognised' },
  ],
])('an unknown value in %s is no damage, and is read in the safest way', (kind, data, expected) => {
  const folder = written([]);
  appendFileSync(folder.log, `${JSON.stringify({ version: 1, session_id: folder.id, seq: 2, time: 1, kind, data })}\n`);
  expect([...readEvents(folder)][1]).toMatchObject(expected);
  expect(recoverLog(folder)).toBeUndefined();
});

test('a known field of the wrong type is damage', () => {
  const folder = written(['one']);
  rewrite(folder, (lines) => lines.splice(1, 1, lines[1].replace('"one"', '1')));
  expect(() => readState(folder)).toThrow(/Line 2/);
});

test.each([0, 1, 2, 3])('a session keeps its folder, name and mode through damage to line index %i', (index) => {
  const folder = written(['first words']);
  const session = Session.open(folder, secrets);
  session.append('renamed', { title: 'My name' });
  session.append('mode_changed', { mode: 'read-only' });
  session.close();
  rewrite(folder, (lines) => lines.splice(index, 1, 'garbage'));
  const kept = { workspace: '/project', title: 'My name', mode: 'read-only' };
  expect(stateOfDamaged(folder)).toMatchObject(kept);
  recoverLog(folder);
  expect(readState(folder)).toMatchObject(kept);
});

test('a reader that keeps asking whether a session is locked never gets a writer refused', async () => {
  const folder = written([]);
  const script = `
    import { isLocked } from '#core/log/lock.ts';
    console.log('asking');
    for (;;) isLocked({ dir: process.argv[1] });`;
  const reader = spawn(process.execPath, ['--input-type=module', '-e', script, folder.dir]);
  onTestFinished(() => void reader.kill());
  await once(reader.stdout, 'data');
  for (let turn = 0; turn < 3000; turn++) {
    const unlock = lockSession(folder);
    expect(isLocked(folder)).toBe(true);
    unlock();
  }
  expect(isLocked(folder)).toBe(false);
});

test('a fork holds the earlier events and their files, and other work runs while it is made', async () => {
  const folder = written(numbered(5000));
  folder.writeArtifact('a.txt', 'kept');
  let otherWorkRan = false;
  setImmediate(() => {
    otherWorkRan = true;
  });
  const fork = await new SessionStore(dirname(folder.dir)).fork(folder.id, 4002);
  expect([otherWorkRan, textsOf(fork), `${fork.readArtifact('a.txt')}`]).toEqual([true, numbered(4000), 'kept']);
  expect(new Set([...readEvents(fork)].map(({ session_id }) => session_id))).toEqual(new Set([fork.id]));
});

test('a huge output is counted and shown by its ends, in whole characters', async () => {
  const folder = written([]);
  const text = `${'é🧗x'.repeat(500_000)}NeEdLe${'你'.repeat(1000)}`;
  const file = new CappedFile(folder.artifactPath('out'));
  file.append(text);
  file.close();
  expect(await readCappedEnd(folder.artifactPath('out'), 10)).toEqual({ text: '你你你', end: text.length });
  expect(await readCappedEnd(folder.artifactPath('absent'), 10)).toBeUndefined();
  expect(folder.readArtifactEnds('out', 20)).toBe('é🧗xé\n[… 3.5 MB omitted …]\n你你你');
});

test('one writer is admitted at a time, whatever the lock file holds', () => {
  const folder = written([]);
  writeFileSync(join(folder.dir, 'run.lock'), String(process.ppid));
  const first = Session.open(folder, secrets);
  expect(() => Session.open(folder, secrets)).toThrow(/another Belay/);
  first.close();
  Session.open(folder, secrets).close();
});

test('a subscriber that throws does not keep an event from the disk', () => {
  const folder = written([]);
  const warnings = [];
  const subscriber = (event) => {
    if (event.kind !== 'cleanup_warning') throw new Error('no screen');
    warnings.push(event.data.error);
  };
  const session = Session.open(folder, secrets, { subscriber });
  session.append('user', { text: 'kept' });
  session.close();
  expect([textsOf(folder), warnings]).toEqual([['kept'], ['no screen']]);
});

test('a temporary file that a crash left is cleared, and one being written is not', () => {
  const folder = written([]);
  for (const name of ['old.tmp', 'young.tmp']) writeFileSync(join(folder.dir, name), '');
  utimesSync(join(folder.dir, 'old.tmp'), 1000, 1000);
  Session.open(folder, secrets).close();
  expect(readdirSync(folder.dir).filter((name) => name.endsWith('.tmp'))).toEqual(['young.tmp']);
});

test('half a surrogate pair never reaches the log', () => {
  expect(textsOf(written(['🧗'.slice(0, 1)]))).toEqual(['\uFFFD']);
});

test('pages read backwards give every event once, whatever their sizes', async () => {
  await fc.assert(
    fc.property(fc.array(fc.oneof(fc.nat(200), fc.nat(400_000)), { maxLength: 12 }), (sizes) => {
      const folder = written(sizes.map((size) => 'é'.repeat(size)));
      const seqs = [];
      for (let page = readPage(folder); ; page = readPage(folder, page.before)) {
        seqs.unshift(...page.events.map(({ seq }) => seq));
        if (page.before === null) break;
      }
      expect(seqs).toEqual(Array.from({ length: sizes.length + 1 }, (_, index) => index + 1));
    }),
    { numRuns: 15 },
  );
});

test.runIf(process.platform !== 'win32')('only the user can read a session', () => {
  const { dir } = written(['private']);
  for (const path of [dir, ...readdirSync(dir).map((name) => join(dir, name))])
    expect(statSync(path).mode & 0o077).toBe(0);
});
