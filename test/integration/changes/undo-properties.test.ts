import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { readCopy } from '#core/changes/copies.ts';
import { sha256 } from '#core/platform/text.ts';
import { seededRandom } from '../../support/random.ts';
import { differences } from '../../support/tree.ts';
import { openBench } from './bench.ts';

// UNDO_SEEDS=2000 runs more of them.
const seeds = Array.from({ length: Number(process.env.UNDO_SEEDS ?? 10) }, (_, index) => index + 1);
const steps = 40;

// The reference knows no diffs. A file is a few slots, each on a line of its own, and no value is ever written twice.
// A change can be reversed if its slot still holds what it wrote, and a file is reversed whole or not at all.
test.each(seeds)('undo and redo agree with a plain reference, seed %i', async (seed) => {
  const random = seededRandom(seed);
  const slots = { a: ['a0', 'a1', 'a2'], b: ['b0', 'b1', 'b2'] };
  const render = (values: string[]) => values.map((value, slot) => `slot ${slot}\n<${value}>\n`).join('');
  const bench = openBench({ a: render(slots.a), b: render(slots.b) });
  const edits = [];
  const turns = [bench.request()];

  function reverse({ turn, path, redo }) {
    for (const name of path ? [path] : ['a', 'b']) {
      let chosen = edits.filter((one) => one.path === name && (!turn || one.turn === turn) && one.stands !== redo);
      // An edit that was made after an undo replaces what was undone.
      if (redo) chosen = chosen.filter((one) => one === chosen.at(-1) || chosen.at(-1).madeOver.includes(one));
      const values = [...slots[name]];
      const fits = (redo ? chosen : chosen.toReversed()).every(({ slot, before, after }) => {
        const isThere = values[slot] === (redo ? before : after);
        values[slot] = redo ? after : before;
        return isThere;
      });
      if (!fits) continue;
      slots[name] = values;
      for (const one of chosen) one.stands = redo;
    }
  }

  for (let step = 0; step < steps; step++) {
    const [path, slot, after] = [random.pick(['a', 'b']), random.int(0, 2), `v${step}`];
    const action = random.pick(['edit', 'edit', 'command', 'command', 'hand', 'turn', 'undo', 'undo', 'redo', 'redo']);
    if (action === 'turn') turns.push(bench.request());
    else if (action === 'undo' || action === 'redo') {
      const turn = random.pick([undefined, turns.at(-1), random.pick(turns)]);
      const isChanged = edits.some((one) => one.path === path && (!turn || one.turn === turn));
      const request = { turn, path: isChanged && random.int(0, 2) === 0 ? path : undefined, redo: action === 'redo' };
      await bench.undo({ ...request, fingerprint: (await bench.preview(request)).fingerprint });
      reverse(request);
    } else {
      const before = slots[path][slot];
      slots[path][slot] = after;
      const save = () => bench.save(path, render(slots[path]));
      if (action === 'hand') save();
      else {
        await (action === 'edit' ? bench.edit(path, `<${before}>`, `<${after}>`) : bench.command(save));
        const madeOver = edits.filter(({ stands }) => stands);
        edits.push({ path, slot, before, after, turn: turns.at(-1), stands: true, madeOver });
      }
    }
    expect([bench.text('a'), bench.text('b')], `step ${step}: ${action}`).toEqual([render(slots.a), render(slots.b)]);
  }
  await bench.close();
});

test.each(seeds)('no undo loses a version or differs from its preview, seed %i', async (seed) => {
  const random = seededRandom(seed);
  const paths = ['a', 'b', 'd', 'd/x', 'd/y', 'd/e/z'];
  const text = '1\n2\n3\n4\n5\n';
  const bench = openBench({ a: text, b: text, 'd/x': text });
  const hasHandEdits = seed % 2 === 0;
  const turns = [bench.request()];
  const undos: number[] = [];

  function mutate(step: number) {
    const tree = bench.tree();
    const [path, other] = [random.pick(paths), random.pick(paths)];
    const isFree = (one: string) => dirname(one) === '.' || tree[dirname(one)]?.startsWith('40');
    const [file, isFile] = [bench.at(path), tree[path]?.startsWith('100')];
    const kind = random.pick(['line', 'line', 'line', 'remove', 'move', 'mode', 'link', 'folder', 'binary']);
    if (!isFree(path)) return;
    if (kind === 'line' && isFile) {
      const lines = fs.readFileSync(file, 'latin1').split('\n');
      lines.splice(random.int(0, lines.length - 1), random.int(0, 1), `step ${step}`);
      fs.writeFileSync(file, lines.join('\n'), 'latin1');
    } else if (kind === 'mode') {
      if (tree[path] && !tree[path].startsWith('120')) fs.chmodSync(file, random.pick([0o700, 0o750, 0o755]));
    } else if (kind === 'move') {
      if (tree[path] && !tree[other] && isFree(other) && !other.startsWith(path)) fs.renameSync(file, bench.at(other));
    } else {
      if (tree[path]?.startsWith('120')) fs.unlinkSync(file);
      fs.rmSync(file, { recursive: true, force: true });
      if (kind === 'link') fs.symlinkSync(random.pick(['a', 'd', 'nowhere']), file);
      if (kind === 'folder') fs.mkdirSync(file);
      if (kind === 'line' || kind === 'binary')
        fs.writeFileSync(file, kind === 'line' ? text : Buffer.of(0, 255, step));
    }
  }

  function someRequest() {
    const turn = random.pick([undefined, turns.at(-1), random.pick(turns)]);
    const overwrite = random.pick([[], [], paths]);
    const kind = random.pick(['undo', 'undo', 'redo', 'redo', 'file', 'hunk', 'take back']);
    const file = random.pick([...bench.list({ turn }), undefined]);
    if (kind === 'take back' && undos.length > 0) return { takeBack: random.pick(undos), overwrite };
    if (kind === 'file' && file) return { turn, path: file.path, redo: file.undone, overwrite };
    const { hunks = [], revision } = kind === 'hunk' && file && !file.undone ? bench.versions(file.path, { turn }) : {};
    if (hunks.length > 0) return { turn, path: file.path, hunk: { index: random.int(0, hunks.length - 1), revision } };
    return { turn, redo: kind === 'redo', overwrite };
  }

  for (let step = 0; step < steps; step++) {
    const action = random.pick(['command', 'command', 'command', 'hand', 'turn', 'undo', 'undo', 'undo']);
    if (action === 'turn') turns.push(bench.request());
    if (action === 'command') await bench.command(() => [0, 1].map(() => mutate(step)));
    if (action === 'hand' && hasHandEdits) mutate(step);
    if (action !== 'undo') continue;

    const request = someRequest();
    const about = `step ${step}: ${JSON.stringify(request)}`;
    const [before, seq] = [bench.tree(), bench.session.state.seq];
    const { files, fingerprint } = await bench.preview(request);
    const { skipped } = await bench.undo({ ...request, fingerprint });
    const after = bench.tree();
    const going = files.filter(({ action }) => action !== 'leave');
    const changed = differences(before, after);
    // A folder that comes or goes with the files in it is not listed.
    const followsFiles = (path: string) => going.some((file) => file.path.startsWith(`${path}/`));
    const listed = (path: string) => going.some((file) => file.path === path);
    expect(
      changed.filter((path) => listed(path) || !followsFiles(path)),
      about,
    ).toEqual(going.map(({ path }) => path).sort());
    expect(
      going.filter(({ path, action }) => (action === 'delete') === path in after),
      about,
    ).toEqual([]);
    expect(skipped.length, about).toBe(files.length - going.length);
    for (const path of changed.filter((one) => /^1[02]0/.test(before[one] ?? ''))) {
      const content = Buffer.from(before[path].replace(/^\d+ /, ''), 'latin1');
      expect(readCopy(bench.folder, sha256(content)), about).toEqual(content);
    }
    if (bench.session.state.seq === seq) continue;
    undos.push(seq + 1);
    if (random.int(0, 2) > 0) continue;
    await bench.undo({ takeBack: seq + 1 });
    expect(
      differences(bench.tree(), before).filter((path) => path in before || !followsFiles(path)),
      about,
    ).toEqual([]);
  }
  await bench.close();
});

test.each(seeds)('undoing turns from the last back passes through each tree that there was, seed %i', async (seed) => {
  const random = seededRandom(seed);
  const bench = openBench({ a: '1\n', 'd/x': '2\n' });
  const commands = [
    ...['echo $RANDOM >> a', 'rm -rf d', 'mkdir -p d/e; cp a d/e/z', 'mv d f', 'mv f d', 'mv a d/x', 'chmod 700 d a'],
    ...['rm -rf d; ln -s a d', 'rm -rf d; mkdir d', 'rm -rf a; mkdir a; echo 3 > a/a', 'rm -rf a; echo 1 > a'],
  ];
  const history = [];
  for (let count = 0; count < 5; count++) {
    const [before, turn] = [bench.tree(), bench.request()];
    for (let call = 0; call < 2; call++)
      await bench.command(`RANDOM=${count}; (${random.pick(commands)}) 2>&- || true`);
    history.push({ before, turn, after: bench.tree() });
  }
  for (const { turn, before } of history.toReversed()) {
    expect([(await bench.undo({ turn })).skipped, bench.tree()]).toEqual([[], before]);
  }
  for (const { turn, after } of history) {
    expect([(await bench.undo({ turn, redo: true })).skipped, bench.tree()]).toEqual([[], after]);
  }
  await bench.undo();
  expect(bench.tree()).toEqual(history[0].before);
  await bench.close();
});
