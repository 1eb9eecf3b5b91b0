import { expect, test } from 'vitest';
import { frontEnd } from '../support/front-end.ts';
import { call, hang, type Reply, say } from '../support/stand-in/index.ts';

/** A run whose first reply waits for the test, with `texts` queued behind it and the first of them held. */
async function whileEditing(first: Reply, texts: string[], steering = false) {
  const gate = Promise.withResolvers<Reply>();
  const f = await frontEnd({
    files: { 'a.txt': 'a' },
    replies: (_request, index) => (index ? say('Done.') : gate.promise),
  });
  const id = await f.begin('Begin');
  await f.asked(1);
  for (const text of texts) await f.api.call('session.send', { id, text, steering });
  const queueId = f.log('queued')[0].data.id;
  const edit = (change: object) => f.api.call('queue.edit', { id, queueId, ...change });
  await edit({ held: true });
  gate.resolve(first);
  const delivered = async () => {
    await f.outcome(id);
    return f.log('user').map(({ data }) => data.text);
  };
  return { ...f, id, queueId, edit, delivered };
}

test.each([
  ['a follow-up', say('First.'), false],
  ['a steering message', call('read', { path: 'a.txt' }), true],
])('%s that is being edited is held, with those behind it, until it is saved', async (_name, first, steering) => {
  const f = await whileEditing(first, ['Delete the old tables', 'Then tidy up'], steering);
  expect(await f.delivered()).toEqual(['Begin']);
  await expect(f.api.call('session.send', { id: f.id, text: 'Overtake' })).rejects.toThrow('being edited');
  await expect(f.edit({ text: ' \n' })).rejects.toThrow('empty');
  expect(await f.delivered()).toEqual(['Begin']);

  await f.edit({ text: 'Do NOT delete them' });
  expect(await f.delivered()).toEqual(['Begin', 'Do NOT delete them', 'Then tidy up']);
  expect(f.seen()).not.toContain('Delete the old tables');
});

test('removing the held message lets the next one go', async () => {
  const f = await whileEditing(say('First.'), ['One', 'Two']);
  await f.delivered();
  await f.api.call('queue.remove', { id: f.id, queueId: f.queueId });
  expect(await f.delivered()).toEqual(['Begin', 'Two']);
});

test('saving an edit does not start a run that was stopped, and the command line never sends the old text', async () => {
  const f = await whileEditing(hang(), ['One']);
  await f.api.call('session.stop', { id: f.id });
  await f.edit({ text: 'Uno' });
  expect(await f.delivered()).toEqual(['Begin']);
  await f.edit({ held: true });
  await f.resume('From the terminal');
  expect(await f.delivered()).toEqual(['Begin', 'From the terminal']);
});
