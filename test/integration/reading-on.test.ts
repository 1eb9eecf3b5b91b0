import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listSessions } from '#core/api/session/browse.ts';
import { budgetMeters, pastPrompt, usageAfter } from '#core/api/session/inspect.ts';
import { project } from '../support/project.ts';
import { say } from '../support/stand-in/index.ts';

// The core keeps what it has read of a log. None of that may outlive a change to the log.

const replies = (_request, index) => say(`Answer ${index}.`);

test('a message follows on from what another process wrote in between', async () => {
  const session = await project({ replies });
  await session.ask('First.');
  await session.ask('Second.');
  await session.resume('From the terminal.');
  await session.ask('Fourth.');
  expect(session.seen()).toMatch(/First\..*Second\..*From the terminal\..*Fourth\./s);
  expect(session.log().map(({ seq }) => seq)).toEqual(session.log().map((_, index) => index + 1));
});

test('damage between two messages is noticed, though the log keeps its size', async () => {
  const session = await project({ replies });
  await session.ask('First.');
  const log = join(session.sessionDir(), 'events.jsonl');
  writeFileSync(log, readFileSync(log, 'utf8').replace('"seq":2,', '"seq":2;'));
  // File times are coarse, and this edit comes sooner after the run than a person's could.
  utimesSync(log, new Date(), new Date(Date.now() + 1000));
  await expect(session.belay.session(session.id).write(() => {})).rejects.toThrow(/Line 2 .* is damaged/);
});

test('the list shows what another process did since the last listing', async () => {
  const session = await project({ replies: [say('Done.')] });
  await session.ask('First.');
  expect(listSessions(session.belay)).toMatchObject([{ status: 'resting' }]);
  await session.resume('The script has no answer to this.');
  expect(listSessions(session.belay)).toMatchObject([{ status: 'failed' }]);
});

test('usage, meters and past requests keep up with the log, in whatever order they are asked for', async () => {
  const session = await project({ replies });
  await session.ask('First.');
  const folder = session.belay.store.folder(session.id);
  const usedBytes = () => budgetMeters(folder).model.parts.reduce((sum, { bytes }) => sum + bytes, 0);
  const [earlier, earlierBytes] = [usageAfter(folder, 0), usedBytes()];
  await session.ask('Second.');
  await session.ask('Third.');

  const added = usageAfter(folder, earlier.at(-1).seq);
  expect(added.filter(({ kind }) => kind === 'user').map(({ data }) => data.text)).toEqual(['Second.', 'Third.']);
  expect(usedBytes()).toBeGreaterThan(earlierBytes);
  const started = session.log('model_started');
  for (const index of [2, 0, 1, 1, 2])
    expect((await pastPrompt(folder, started[index].seq)).body).toBe(session.standIn.requests[index].raw);
});
