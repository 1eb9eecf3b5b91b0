import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pastPrompt } from '#core/api/session/inspect.ts';
import { compactNow, retireAnswered } from '#core/api/session/manage.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { edit, occurrences, read, reads, source, sources } from '../support/sources.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

// What the model still has after a compaction, and when one happens. No model here ever writes a note.

const bash = (command: string) => call('bash', { command });

/** A project whose model has this window, and these prices if any. */
async function withModel(contextTokens: number, options, price?: object, model = 'x') {
  const session = await project({ ...options, env: { LLM_MODEL: model, ...options.env } });
  const generator = { baseUrl: session.env.LLM_BASE_URL, model, contextTokens };
  writeFileSync(
    join(session.home, 'settings.json'),
    JSON.stringify({ generator, prices: price && { [model]: price } }),
  );
  return session;
}

describe('the conversation', () => {
  test('keeps a plan, the choice and the go-ahead, and calls none of them answered before the work is done', async () => {
    const plan = `Option A: rename it.\n${'Then one more step.\n'.repeat(200)}Option B: alias it.`;
    const session = await project({
      files: sources(1, 20),
      replies: [say(plan), say('A it is. Shall I start?'), edit(0), say('I may not edit.'), say('Ready.')],
    });
    await session.ask('Plan the change', { mode: 'read-only' });
    await session.ask('A');
    await session.ask('go ahead');
    await compactNow(session.belay, session.id);
    await session.ask('continue');
    expect(session.seen()).toContain(plan);
    expect(session.seen()).toMatch(
      /Plan the change[\s\S]*Option B[\s\S]*\)\nA\n[\s\S]*Shall I start\?[\s\S]*\(unfinished.*\)\ngo ahead[\s\S]*I may not edit\./,
    );
    expect(session.seen()).not.toContain('answered');
  });

  test('leaves a request open when the answer asks back, though files have changed', async () => {
    const session = await project({
      files: sources(2, 20),
      replies: [edit(0), say('**Also the other one?**'), edit(1), say('Done.')],
    });
    await session.ask('Change them');
    await session.ask('Yes');
    expect(session.belay.state(session.id).requests.map(({ state }) => state)).toEqual(['replied', 'answered']);
  });

  test('claims nothing of work that the answer left undone, and takes options below a question for asking back', async () => {
    const replies = [edit(0), say('Step 2 needs a key.'), edit(1), say('Which?\n\nA. Redis\nB. SQLite'), say('So.')];
    const session = await project({ files: sources(2, 20), replies });
    await session.ask('Do steps 1 and 2');
    await session.ask('Add a cache');
    await compactNow(session.belay, session.id);
    await session.ask('B');
    expect(session.seen()).toContain('only what your reply left open is open)\nDo steps 1 and 2');
    expect(session.seen()).toContain('(you replied)\nAdd a cache');
  });

  test('keeps the attachment that "go ahead" refers to', async () => {
    const session = await project({ replies: [say('A plan.'), say('Done.')] });
    await session.ask('Plan this', { attachments: [{ name: 'spec.txt', data: Buffer.from('Buttons are green.') }] });
    await compactNow(session.belay, session.id);
    await session.ask('go ahead');
    expect(occurrences(session.seen(), 'Buttons are green.')).toBe(1);
  });

  test('keeps a loaded skill, and what the first command fetched', async () => {
    const session = await project({
      files: {
        ...sources(1, 20),
        '.claude/skills/release/SKILL.md': '---\nname: release\ndescription: Release it\n---\nTag before you publish.',
      },
      replies: [
        call('skill', { name: 'release' }),
        bash('echo The bug is number $((6 * 7))'),
        bash('echo Checked $((6 * 7))'),
        read(0),
        ...[1, 2, 3, 4, 5].map((line) => edit(0, line)),
        say('One.'),
        say('Two.'),
      ],
    });
    await session.ask('Work');
    await compactNow(session.belay, session.id);
    await session.ask('Go on');
    expect(['Tag before you', 'is number 42', 'Checked 42'].map((text) => occurrences(session.seen(), text))).toEqual([
      1, 1, 1,
    ]);
  });

  test('keeps what the model said beside its calls', async () => {
    const { ask, seen, log } = await project({
      env: { DS_CONTEXT_BYTES: '60000' },
      files: sources(9),
      replies: [
        { ...read(0), text: 'The cause is in parse().' },
        { ...read(1), text: 'Let me look at the code.' },
        ...reads(7, 2),
        say('Done.'),
      ],
    });
    await ask('Work');
    expect(log('compaction')).not.toEqual([]);
    expect(seen()).not.toContain('Let me look');
    expect(seen()).toContain('The cause is in parse().');
  });

  test('shrinks the oldest answers to pointers under pressure, and keeps the latest whole', async () => {
    const answer = (index: number) => `Answer ${index}. ${'More words. '.repeat(300)}End ${index}.`;
    const session = await project({ env: { DS_CONTEXT_BYTES: '60000' }, replies: (_, index) => say(answer(index)) });
    for (let turn = 0; turn < 9; turn++) await session.ask(`Question ${turn}`);
    await compactNow(session.belay, session.id);
    await session.ask('More');
    expect([8, 7, 0].map((index) => session.seen().includes(answer(index)))).toEqual([true, true, false]);
    expect(session.seen()).toContain(`recall record_seq=${session.log('final')[0].seq}`);
  });
});

describe('the files in use', () => {
  test('stay while a model with a large window explains them, and nothing is compacted', async () => {
    const { ask, seen, log, env } = await withModel(1_000_000, {
      files: sources(12, 950),
      replies: [...reads(12), say('So.'), say('Less.')],
    });
    await ask('Explain f0.ts');
    expect(log('budget').map(({ data }) => data.model)).toEqual([400_000, 800_000]);
    expect([log('compaction'), seen().includes('f0_949')]).toEqual([[], true]);

    env.DS_CONTEXT_BYTES = '96000';
    await ask('And with a size that I set?');
    expect(log('budget').at(-1).data.model).toBe(96_000);
  });

  test('include the one that the request names, however small the budget that the user set', async () => {
    const { ask, seen, log } = await project({
      env: { DS_CONTEXT_BYTES: '96000' },
      files: { ...sources(12), 'main.ts': source('main', 800) },
      replies: [call('read', { path: 'main.ts' }), ...reads(12), say('So.')],
    });
    await ask('Explain main.ts');
    expect([log('compaction').length > 1, occurrences(seen(), 'main_400 ')]).toEqual([true, 1]);
  });

  test('come back as they now are, whoever changed them, and can then be replaced', async () => {
    const session = await project({
      files: sources(4, 20),
      replies: [
        ...reads(4),
        edit(0),
        bash('perl -pi -e s/f1_3/by_command/ f1.ts'),
        ...[1, 2, 3, 4].map((n) => bash(`echo ${n}`)),
        say('One.'),
        call('write', { path: 'f2.ts', file_text: 'mine' }),
        say('Two.'),
      ],
    });
    await session.ask('Work');
    writeFileSync(join(session.workspace, 'f2.ts'), 'theirs_now');
    rmSync(join(session.workspace, 'f3.ts'));
    symlinkSync(join(scratch({ private: 'not for the model' }), 'private'), join(session.workspace, 'f3.ts'));
    await compactNow(session.belay, session.id);
    await session.ask('Go on');
    const texts = ['f0_7  =', 'f0_7 =', 'const by_command', 'const f1_3', 'theirs_now', 'f2_19', 'not for the model'];
    expect(texts.map((text) => occurrences(session.seen(-2), text))).toEqual([1, 0, 1, 0, 1, 0, 0]);
    expect(session.seen(-2)).toMatch(/File f1.ts \(your command changed it\)/);
    expect(session.seen(-2)).toMatch(/File f2.ts \(it has changed since you saw it\)/);
    expect(session.read('f2.ts')).toBe('mine');
  });

  test('include those that the agreed answer names, before others of the same name', async () => {
    const paths = ['bin/main.ts', 'bin/help.ts', 'lib/main.ts'];
    const { ask, log } = await project({
      env: { DS_CONTEXT_BYTES: '60000' },
      files: { ...sources(8, 200), ...Object.fromEntries(paths.map((path) => [path, source('m', 200)])) },
      replies: [
        ...paths.map((path) => call('read', { path })),
        say('I would change `bin/main.ts` and help.ts.'),
        ...reads(8),
        say('Done.'),
      ],
    });
    await ask('Plan it');
    await ask('go ahead');
    const kept = log('compaction')
      .at(-1)
      .data.snapshots.map(({ path }) => path);
    expect(kept.filter((path) => paths.includes(path))).toEqual(['bin/main.ts', 'bin/help.ts']);
  });

  test('outlast another look at one of them', async () => {
    const edits = (from: number, length: number) => Array.from({ length }, (_, line) => edit(1, from + line));
    const look = (line: number) => [read(1), ...edits(line, 1)];
    const replies = [
      read(0),
      edit(0),
      ...reads(3, 1),
      ...edits(0, 12),
      ...[12, 13, 14, 15, 16, 17].flatMap(look),
      say('Done.'),
    ];
    const session = await project({ files: sources(4, 20), replies });
    await session.ask('Work');
    await compactNow(session.belay, session.id);
    expect(session.log('compaction')[0].data.dropped.files).toEqual([]);
  });

  test('outlast one new read after a long round of edits', async () => {
    const edits = Array.from({ length: 12 }, (_, line) => edit(1, line));
    const replies = [read(0), edit(0), ...reads(3, 1), ...edits, read(4), say('Done.')];
    const session = await project({ files: sources(5, 20), replies });
    await session.ask('Work');
    await compactNow(session.belay, session.id);
    expect(session.log('compaction')[0].data.dropped.files).toEqual([]);
  });

  test('include the lines that were read of a large file', async () => {
    const session = await project({
      files: sources(1, 9000),
      replies: [call('read', { path: 'f0.ts', view_range: [5000, 5020] }), say('One.'), say('Two.')],
    });
    await session.ask('Look');
    await compactNow(session.belay, session.id);
    await session.ask('Go on');
    expect(['f0_5010 ', 'f0_5100 '].map((text) => occurrences(session.seen(), text))).toEqual([1, 0]);
  });

  test.each([
    [0, ['f0', 'f15']],
    [3, ['f0', 'f12', 'f13', 'f14', 'f15']],
  ])('go back as far as the edits do, here %i files, beside what was read first', async (reach, kept) => {
    const rounds = reads(16).flatMap((step, index) => [step, edit(Math.max(0, index - reach), index)]);
    const session = await project({ files: sources(16, 30), replies: [...rounds, say('Done.')] });
    await session.ask('Work');
    await compactNow(session.belay, session.id);
    expect(session.log('compaction')[0].data.snapshots.map(({ path }) => path)).toEqual(
      kept.map((name) => `${name}.ts`),
    );
  });
});

describe('an early compaction', () => {
  const logs = Array.from({ length: 30 }, (_, index) => bash(`seq ${index} 9000`));
  const price = (cached: number) => ({ input: 1, cached, output: 4 });

  test('comes sooner the more a cached byte costs, and never where no price is known', async () => {
    const firstCompaction = async (prices) => {
      const { ask, log } = await withModel(
        128_000,
        { files: sources(3), replies: [...reads(3), ...logs, say('Done.')] },
        prices,
      );
      await ask('Work');
      return log('compaction')[0]?.data;
    };
    const [dear, cheap, unknown] = [
      await firstCompaction(price(0.25)),
      await firstCompaction(price(0.03)),
      await firstCompaction(undefined),
    ];
    expect([dear.reason, cheap.reason, unknown]).toEqual(['cheaper', 'cheaper', undefined]);
    expect(dear.bytes_before).toBeLessThan(cheap.bytes_before);
    expect(dear.snapshots).toHaveLength(3);
  });

  test('does not come again for what the last one kept', async () => {
    const folders = ['a', 'b', 'c'];
    const files = folders.flatMap((name) => [
      [`${name}/AGENTS.md`, source(name, 550)],
      [`${name}/x.ts`, 'x'],
    ]);
    const replies = [
      ...folders.map((name) => call('read', { path: `${name}/x.ts` })),
      ...Array.from({ length: 20 }, (_, index) => bash(`echo ${index}`)),
      say('Done.'),
    ];
    const { ask, log } = await withModel(1_000_000, { files: Object.fromEntries(files), replies }, price(0.25));
    await ask('Work');
    expect(log('compaction').length).toBeLessThanOrEqual(1);
  });

  test.each([
    [200, []],
    [400, ['cache_expired']],
  ])('is free once the cache has expired: after %i s, %j', async (idleSeconds, reasons) => {
    const replies = [...logs.slice(0, 13), say('One.'), say('Two.')];
    const session = await withModel(128_000, { replies }, price(0.001), 'claude-x');
    await session.run('--mode', 'full', 'Work');
    expect(session.log('budget')[0].data.cache).toEqual({ read: 0.001, write: 1, lifetime_seconds: 300 });
    const earlier = session.log().map((event) => `${JSON.stringify({ ...event, time: event.time - idleSeconds })}\n`);
    writeFileSync(join(session.sessionDir(), 'events.jsonl'), earlier.join(''));
    await session.resume('Go on');
    expect(session.log('compaction').map(({ data }) => data.reason)).toEqual(reasons);
  });
});

describe('there is no dead end', () => {
  test('after a read in each of 16 packages with long instructions', async () => {
    const packages = Array.from({ length: 16 }, (_, index) => `p${index}`);
    const files = packages.flatMap((name) => [
      [`${name}/AGENTS.md`, `${name} RULE\n${'Keep it tidy.\n'.repeat(500)}`],
      [`${name}/a.ts`, 'a'],
    ]);
    const { ask, seen } = await project({
      env: { DS_CONTEXT_BYTES: '96000' },
      files: Object.fromEntries(files),
      replies: [
        ...[...packages, 'p0'].map((name) => call('read', { path: `${name}/a.ts`, view_range: [1, 1] })),
        say('Done.'),
      ],
    });
    expect(await ask('Work')).toMatchObject({ status: 'completed' });
    expect([seen(-2).includes('p0 RULE'), seen().includes('p0 RULE'), seen().includes('p15 RULE')]).toEqual([
      false,
      true,
      true,
    ]);
  });

  test('after 300 edits in one reply, in a small window', async () => {
    const edits = Array.from({ length: 300 }, (_, line) => edit(0, line));
    const { ask, seen } = await withModel(16_000, { files: sources(1), replies: [calls(...edits), say('Done.')] });
    expect(await ask('Work')).toMatchObject({ status: 'completed' });
    expect(seen()).toContain('too many to show');
  });

  test('when the user’s words fill the window: the error names the one step that frees it', async () => {
    const session = await withModel(8000, { replies: () => say('Noted.') });
    const message = `Remember this. ${'word '.repeat(400)}`;
    let refusal: unknown;
    for (let turn = 0; turn < 12 && !refusal; turn++) await session.ask(message).catch((error) => (refusal = error));
    expect(refusal).toMatchObject({ code: 'ContextOverflow', message: expect.stringContaining('--retire answered') });
    expect((await session.resume('--retire', 'answered', 'A fresh start')).result.status).toBe('completed');
    expect(session.seen()).not.toContain('Remember this');
    expect(await retireAnswered(session.belay, session.id)).toBe(1);
  });

  test('whatever the sizes and the window, and compactions are never neighbours while the budget can grow', async () => {
    // Sizes are spread over their orders of magnitude, up to 10 ** `digits`.
    const size = (digits: number) =>
      fc.integer({ min: 10, max: digits * 10 }).map((tenths) => Math.round(10 ** (tenths / 10)));
    const words = (bytes: number) => 'é "x"\n'.repeat(Math.ceil(bytes / 7));
    const step = fc.oneof(
      fc.nat(5).map((index) => () => call('read', { path: `d${index % 3}/f${index}.ts` })),
      fc.nat(5).map((index) => () => bash(`cat d${index % 3}/f${index}.ts`)),
      fc.tuple(size(5.5), fc.nat()).map(
        ([bytes, name]) =>
          () =>
            call('write', { path: `n${name}.txt`, file_text: words(bytes) }),
      ),
      fc.tuple(size(5), fc.nat(9999)).map(([bytes, n]) => () => ({ ...bash(`seq ${n}`), text: words(bytes) })),
      fc
        .integer({ min: 2, max: 60 })
        .map(
          (length) => () =>
            calls(
              ...Array.from({ length }, (_, index) =>
                call('read', { path: `d${index % 3}/f${index % 6}.ts`, view_range: [1, 20 + index] }),
              ),
            ),
        ),
    );
    const sessions = fc.record({
      windowTokens: fc.constantFrom(8000, 8000, 16_000, 32_000, 128_000, 1_000_000),
      budget: fc.constantFrom('', '', '12000', '96000'),
      fileBytes: fc.array(size(5.5), { minLength: 6, maxLength: 6 }),
      instructionBytes: fc.array(size(5.3), { minLength: 4, maxLength: 4 }),
      turns: fc.array(fc.record({ steps: fc.array(step, { minLength: 2, maxLength: 7 }), answerBytes: size(5.3) }), {
        minLength: 2,
        maxLength: 3,
      }),
    });
    let compactions = 0;

    await fc.assert(
      fc.asyncProperty(sessions, async ({ windowTokens, budget, fileBytes, instructionBytes, turns }) => {
        const moves = turns.flatMap(({ steps, answerBytes }) => [...steps, () => say(words(answerBytes))]);
        const files = Object.fromEntries([
          ...fileBytes.map((bytes, index) => [
            `d${index % 3}/f${index}.ts`,
            source(`f${index}`, Math.ceil(bytes / 40)),
          ]),
          ...['.', 'd0', 'd1', 'd2'].map((folder, index) => [`${folder}/AGENTS.md`, words(instructionBytes[index])]),
        ]);
        const session = await withModel(windowTokens, {
          windowTokens,
          files,
          env: { DS_CONTEXT_BYTES: budget },
          replies: () => moves.shift()(),
        });
        for (const turn of turns.keys())
          expect(await session.ask(`«Request ${turn}»`)).toMatchObject({ status: 'completed' });
        expect(session.standIn.requests.flatMap(({ rejected }) => rejected ?? [])).toEqual([]);
        for (const turn of turns.keys()) expect(session.seen()).toContain(`«Request ${turn}»`);

        let [limit, promptsSince] = [0, Infinity];
        for (const { kind, data } of session.log()) {
          if (kind === 'budget') limit = data.model;
          if (kind === 'budget' && data.reason === 'grown') promptsSince = Infinity;
          if (kind === 'model_started') promptsSince++;
          if (kind !== 'compaction') continue;
          // The stand-in counts four bytes to a token, and the budget grows to 95% of the window.
          if (promptsSince < 2 && data.reason !== 'changed') expect(limit).toBeGreaterThan(windowTokens * 4 * 0.9);
          promptsSince = 0;
          compactions++;
        }
      }),
      { numRuns: Number(process.env.RUNS ?? 12), endOnFailure: true },
    );
    expect(compactions).toBeGreaterThan(10);
  }, 600_000);
});

test('a past prompt says whether it is what was sent', async () => {
  const session = await project({ files: sources(1, 3), replies: [read(0), say('Done.')] });
  await session.run('Work');
  const { seq } = session.log('model_started')[1];
  const folder = session.belay.store.folder(session.sessionId());
  const result = join(session.sessionDir(), session.log('tool_finished')[0].data.artifact);
  expect((await pastPrompt(folder, session.log('model_started')[0].seq)).exact).toBe(true);
  writeFileSync(result, readFileSync(result, 'utf8').replace('f0_1', 'else'));
  expect((await pastPrompt(folder, seq)).exact).toBe(false);
});
