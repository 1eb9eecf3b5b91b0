import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { budgetMeters, pastPrompt } from '#core/api/session/inspect.ts';
import { addPin, compactNow, forkSession, retirePin } from '#core/api/session/manage.ts';
import { editQueued } from '#core/api/session/queue.ts';
import { findInSession } from '#core/api/session/search.ts';
import { send } from '#core/api/session/work.ts';
import { project } from '../support/project.ts';
import { edit, occurrences, read, reads, source, sources } from '../support/sources.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const small = { DS_CONTEXT_BYTES: '40000' };
const dot = {
  name: 'dot.png',
  data: Buffer.from(
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
    'base64',
  ),
};

test.each(['direct', 'routed'])(
  'after 200 %s steps every request was within budget and the first words are still verbatim',
  async (mode) => {
    const words = 'Leave `migrations/` alone,\n  never "commit" — 🧗';
    const step = (index: number) =>
      index % 4 === 3 ? call('bash', { command: `seq ${index} 3000` }) : read(index % 70);
    const { ask, standIn, seen, log } = await project({
      env: { DS_CONTEXT_BYTES: '96000' },
      files: { ...sources(70), 'AGENTS.md': '\uFEFFUse tabs.\r\nAlways.' },
      replies: (_, index) => (index < 200 ? step(index) : say('Done.')),
      routes:
        mode === 'routed'
          ? ({ labels }, index) =>
              index < 200 ? step(index).calls[0].name : labels.includes('done') ? 'done' : 'complete'
          : undefined,
    });
    expect(await ask(words)).toMatchObject({ status: 'completed' });
    expect(log('compaction').length).toBeGreaterThan(3);
    expect(Math.max(...standIn.requests.map(({ raw }) => Buffer.byteLength(raw)))).toBeLessThanOrEqual(96_000);
    for (const index of standIn.requests.keys())
      expect([seen(index).includes(words), seen(index).includes('Use tabs.\nAlways.')]).toEqual([true, true]);
    for (const { raw, body } of standIn.routerRequests)
      expect([Buffer.byteLength(raw) <= 8000, body.state.current_request]).toEqual([true, [words]]);
  },
);

test('in random sessions every request fits, holds the pinned text, extends the one before and can be rebuilt', async () => {
  const text = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 30 }).map((body) => `«${body}»`);
  const toolCall = fc.oneof(
    fc.nat(11).map(read),
    fc.nat(9000).map((lines) => call('bash', { command: `seq ${lines}` })),
    fc
      .tuple(fc.nat(9999), fc.nat(900))
      .map(([name, lines]) => call('write', { path: `new${name}.ts`, file_text: source('n', lines) })),
    fc.nat(11).map((index) => edit(index)),
    text.map((note) => call('note', { text: note })),
  );
  const step = fc.record({
    reply: fc.array(toolCall, { minLength: 1, maxLength: 4 }).map((batch) => calls(...batch)),
    invalidFirst: fc.integer({ min: 0, max: 7 }).map((roll) => roll === 7),
    meanwhile: fc.option(fc.record({ action: fc.constantFrom('steer', 'pin', 'compact'), text }), { freq: 2 }),
  });
  const turns = fc.array(fc.record({ request: text, steps: fc.array(step, { maxLength: 6 }) }), {
    minLength: 1,
    maxLength: 3,
  });

  await fc.assert(
    fc.asyncProperty(
      turns,
      fc.constantFrom('24000', '48000', '96000'),
      fc.constantFrom('deepseek', 'openai', 'gemini'),
      async (script, budget, provider) => {
        const moves = [];
        const session = await project({
          provider,
          files: sources(12),
          env: { DS_CONTEXT_BYTES: budget },
          replies: () => moves.shift()(),
        });
        for (const { request, steps } of script) {
          for (const { reply, invalidFirst, meanwhile } of steps) {
            if (invalidFirst) moves.push(() => call('read', {}));
            moves.push(async () => {
              if (meanwhile?.action === 'steer') await session.begin(meanwhile.text, { steering: true });
              if (meanwhile?.action === 'pin') await addPin(session.belay, session.id, meanwhile.text);
              if (meanwhile?.action === 'compact') await compactNow(session.belay, session.id);
              return reply;
            });
          }
          moves.push(() => say('Done.'));
          expect(await session.ask(request)).toMatchObject({ status: 'completed' });
        }

        const pinned = [];
        let [index, limit, previous] = [0, 0, []];
        let repairing = false;
        for (const { kind, seq, data } of session.log()) {
          if (kind === 'user' || kind === 'pin_added') pinned.push(data.text);
          if (kind === 'budget') limit = data.model;
          if (kind === 'compaction') previous = [];
          repairing ||= kind === 'repair';
          if (kind !== 'model_started') continue;
          const { raw, body, rejected } = session.standIn.requests[index];
          expect(rejected).toBeUndefined();
          expect(Buffer.byteLength(raw)).toBeLessThanOrEqual(limit);
          for (const words of pinned) expect(session.seen(index)).toContain(words);
          const messages = body.messages ?? body.input ?? body.contents;
          expect(messages.slice(0, previous.length)).toEqual(previous);
          expect((await pastPrompt(session.belay.store.folder(session.id), seq)).body).toBe(raw);
          if (!repairing) previous = messages;
          repairing = false;
          index++;
        }
      },
    ),
    { numRuns: Number(process.env.RUNS ?? 15) },
  );
}, 600_000);

describe('a compaction', () => {
  test('labels a finished request as answered, and keeps its answer as conversation', async () => {
    const { ask, seen } = await project({
      env: small,
      files: sources(8),
      replies: [edit(0), say('Renamed it.'), ...reads(8), say('Done.')],
    });
    await ask('Rename the flag');
    await ask('Now add a test');
    expect(seen()).toMatch(
      /\(you changed files and replied; .*\)\nRename the flag\n\n.*\(conversation, not evidence\)\nRenamed it\.\n\n.*\(current\)\nNow add a test/,
    );
  });

  test('keeps a steering message with the record that it was acted on', async () => {
    const steps = [read(0), call('bash', { command: 'echo restarted' }), ...reads(9, 1), say('Done.')];
    const session = await project({
      env: small,
      files: sources(10),
      replies: async (_, index) => {
        if (index === 0) await session.begin('also restart the server', { steering: true });
        return steps[index];
      },
    });
    await session.ask('Work');
    expect(session.log('compaction').length).toBeGreaterThanOrEqual(2);
    expect(session.seen(1)).toMatch(/also restart the server$/);
    expect(session.seen()).toMatch(
      /also restart the server\n\n.*Do not repeat what you then did:\n#\d+ bash echo restarted: ok, exit 0/,
    );
    expect(occurrences(session.seen(), 'also restart the server')).toBe(1);
  });

  test('keeps the note, the last check and the latest calls, and says what it dropped', async () => {
    const steps = [
      call('note', { text: 'The cause is in parse().' }),
      call('bash', { command: 'echo test FAILED; exit 1' }),
      ...reads(9),
      say('Done.'),
    ];
    const session = await project({ env: small, files: sources(9), replies: steps });
    await session.ask('Work');
    expect(session.seen()).toMatch(
      /your own claims\)\nThe cause is in parse\(\)\.[\s\S]*read f0\.ts: ok[\s\S]*## Last check[^\n]*\n.*\ntest FAILED[\s\S]*f8_299/,
    );
    expect(session.seen()).not.toContain('f0_150');
    expect(session.log('compaction').flatMap(({ data }) => data.dropped.files)).toContain('f0.ts');
    expect(await findInSession(session.belay, session.id, 'F0_150 ')).toMatchObject([
      { seq: session.log('tool_finished')[2].seq },
    ]);
    const { budget, parts } = budgetMeters(session.belay.store.folder(session.id)).model;
    // Two of these files do not fit the first budget, so it grew instead of compacting at every step.
    expect(budget).toBe(80_000);
    expect(parts.reduce((sum, { bytes }) => sum + bytes, 0)).toBeGreaterThanOrEqual(
      Buffer.byteLength(session.standIn.requests.at(-1).raw),
    );
  });

  test("follows the provider's overflow error, and the budget stays lower", async () => {
    const { ask, log, standIn } = await project({
      provider: 'llama.cpp',
      windowTokens: 10_000,
      files: sources(12),
      replies: [...reads(12), say('Done.')],
    });
    expect(await ask('Work')).toMatchObject({ status: 'completed' });
    expect([log('budget').at(-1).data.reason, standIn.requests.filter(({ rejected }) => rejected).length]).toEqual([
      'window',
      1,
    ]);
  });

  test('shortens what the model wrote before a result that it has not seen', async () => {
    const batch = calls(call('write', { path: 'new.ts', file_text: source('n', 500) }), read(0));
    const settings = (url) => JSON.stringify({ generator: { baseUrl: url, model: 'x', contextTokens: 11_000 } });
    const { ask, seen, log, home, env } = await project({
      env: small,
      files: sources(1),
      replies: [batch, say('Done.')],
    });
    writeFileSync(join(home, 'settings.json'), settings(env.LLM_BASE_URL));
    await ask('Work');
    expect([log('compaction').length, seen().includes('f0_299')]).toEqual([1, true]);
  });

  test('is made again when its checkpoint file has gone', async () => {
    const session = await project({ replies: [say('One.'), say('Two.')] });
    await session.ask('Never commit');
    await compactNow(session.belay, session.id);
    rmSync(join(session.sessionDir(), session.log('compaction')[0].data.checkpoint));
    await session.ask('Go on');
    expect(session.seen()).toContain('Never commit');
  });
});

test('the budget doubles when the work keeps reading again what was dropped', async () => {
  const { ask, log } = await project({
    env: small,
    files: sources(5, 220),
    replies: (_, index) => (index < 17 ? read(index % 5) : say('Done.')),
  });
  await ask('Compare them');
  expect(log('budget').map(({ data }) => data.model)).toEqual([40_000, 80_000]);
});

describe('pinned text', () => {
  test('that cannot fit is refused by size, and fits as an attachment that the model can page', async () => {
    const paste = `${'SECRETIVE line\n'.repeat(2000)}the needle\n${'line\n'.repeat(60_000)}`;
    const session = await project({
      env: { LLM_MODEL: 'unlisted' },
      replies: [say('One.'), call('recall', { query: 'needle' }), say('Two.')],
    });
    await session.ask('Hello');
    const refusal = await session.ask(paste).catch((error) => error);
    expect([refusal.code, refusal.message.includes('SECRETIVE')]).toEqual(['ContextOverflow', false]);
    await session.ask('See the log', {
      attachments: [{ name: 'build.log', data: Buffer.from(paste) }],
    });
    expect([session.seen(1).includes('the needle'), session.seen(2).includes('the needle')]).toEqual([false, true]);
  });

  test('leaves the view when the user retires it', async () => {
    const session = await project({ replies: [say('One.'), say('Two.'), say('Three.')] });
    await session.ask('Old request');
    await addPin(session.belay, session.id, 'Old rule');
    await session.ask('Second');
    expect(session.seen()).toContain('Old rule');
    for (const { seq } of [session.log('user')[0], session.log('pin_added')[0]])
      await retirePin(session.belay, session.id, seq);
    await session.ask('Third');
    expect(session.seen()).not.toMatch(/Old (rule|request)/);
    expect(session.seen()).toContain('Second');
  });
});

test('an attached image reaches the model, also after a compaction', async () => {
  const { ask, seen, log } = await project({
    provider: 'openai',
    env: small,
    files: sources(4),
    replies: [...reads(4), say('A dot.')],
  });
  await ask('What is it?', { attachments: [dot] });
  expect(log('compaction')).not.toEqual([]);
  for (const index of [0, -1]) expect(seen(index)).toContain(`data:image/png;base64,${dot.data.toString('base64')}`);
});

test('an attachment is taken for what its bytes are, whatever its name says', async () => {
  const { ask, seen } = await project({ replies: [say('Done.')] });
  const attach = (name, data) => ({ attachments: [{ name, data }] });
  await expect(ask('See', attach('broken.png', Buffer.of(1, 0, 2)))).rejects.toThrow(/neither text nor/);
  await ask('See', attach('powershell.png', Buffer.from('\uFEFFnaïve output', 'utf16le')));
  expect(seen()).toContain('naïve output');
});

test('a model that refuses images is told so once, and the work goes on without them', async () => {
  const { ask, seen, standIn, log } = await project({
    vision: false,
    files: sources(1, 3),
    replies: [read(0), say('I cannot see it.')],
  });
  expect(await ask('What is it?', { attachments: [dot] })).toMatchObject({ status: 'completed' });
  expect([standIn.requests.filter(({ rejected }) => rejected).length, log('model_started').length]).toEqual([1, 3]);
  expect(seen()).toContain('You cannot see images');
});

test('queued messages wait for the answer, survive a compaction, arrive once as edited, and never once deleted', async () => {
  const session = await project({
    replies: async (_, index) => {
      if (index > 0) return say(`Answer ${index}.`);
      const { belay, id } = session;
      for (const text of ['a draft', 'a mistake']) await session.begin(text);
      const [draft, mistake] = belay.state(id).queue;
      await editQueued(belay, id, draft.id, { text: 'the follow-up', steering: false });
      await editQueued(belay, id, mistake.id, undefined);
      await compactNow(belay, id);
      return call('bash', { command: 'true' });
    },
  });
  await session.ask('First');
  expect([1, 2].map((index) => occurrences(session.seen(index), 'the follow-up'))).toEqual([0, 1]);
  expect(session.standIn.requests.map(({ raw }) => raw).join()).not.toMatch(/a draft|a mistake/);
  expect(session.log('final')).toHaveLength(2);
});

test('Stop at the moment of the answer leaves the queue as it is', async () => {
  const session = await project({ replies: () => session.begin('the follow-up').then(() => say('Done.')) });
  session.belay.listen({ event: ({ kind }) => kind === 'final' && session.belay.session(session.id).stop() });
  expect(await session.ask('First')).toMatchObject({ status: 'completed' });
  expect(session.belay.state(session.id).queue).toMatchObject([{ text: 'the follow-up' }]);
});

test("a folder's instructions join when work reaches it, and CLAUDE.md stands in for a missing AGENTS.md", async () => {
  const files = {
    'CLAUDE.md': 'ROOT RULE',
    'api/AGENTS.md': 'API RULE',
    'api/CLAUDE.md': 'SHADOWED',
    'api/v1/a.ts': 'a',
    'web/AGENTS.md': 'WEB RULE',
  };
  const session = await project({
    files,
    replies: [call('read', { path: 'api/v1/a.ts' }), say('One.'), say('Two.'), say('Three.')],
  });
  const rules = (index?: number) => session.seen(index).match(/\w+ RULE|SHADOWED/g);
  await session.ask('Work');
  await compactNow(session.belay, session.id);
  await session.ask('More');
  expect([rules(0), rules()]).toEqual([['ROOT RULE'], ['ROOT RULE', 'API RULE']]);
  expect(session.belay.state(session.id).instructionFiles).toEqual(['CLAUDE.md', 'api/AGENTS.md']);
  writeFileSync(join(session.workspace, 'CLAUDE.md'), 'NEW RULE');
  await session.ask('Again');
  expect(rules()).toEqual(['NEW RULE', 'API RULE']);
  expect(readdirSync(session.workspace)).toEqual(['CLAUDE.md', 'api', 'web']);
});

test('a fork holds what came before a request, and leaves the original as it was', async () => {
  const session = await project({ files: sources(1, 3), replies: [read(0), say('One.'), say('Two.'), say('Other.')] });
  await session.ask('First');
  await session.ask('Second');
  const original = session.log(undefined, session.id);
  const fork = await forkSession(session.belay, session.id, session.log('user', session.id)[1].seq);
  await send(session.belay, fork, { text: 'Instead', attachments: [] });
  await session.belay.session(fork).ended();
  expect(session.seen()).toMatch(/First[\s\S]*f0_2[\s\S]*One\.\nInstead$/);
  expect(session.log(undefined, session.id)).toEqual(original);
});
