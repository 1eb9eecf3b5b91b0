import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startSession } from '#core/api/session/work.ts';
import { Belay } from '#core/runtime/belay.ts';
import { changeHandlers } from '../../../src-main/core/api/changes.ts';
import { standIn } from '../../support/models.ts';
import { scratch } from '../../support/scratch.ts';
import { call, hang } from '../../support/stand-in/index.ts';

test("the agent's edit cannot be undone while the session works, and can after a restart", async () => {
  const edited = Promise.withResolvers<void>();
  const server = await standIn({
    replies(_, index) {
      if (index === 0) return call('edit', { path: 'a.txt', old_str: 'one', new_str: 'two' });
      edited.resolve();
      return hang();
    },
  });
  const workspace = scratch({ 'a.txt': 'one' });
  const text = () => readFileSync(join(workspace, 'a.txt'), 'utf8');
  const options = { home: scratch(), env: server.env };
  const [first, restarted] = [new Belay(options), new Belay(options)];
  onTestFinished(() => first.close());
  const id = await startSession(first, { workspace, text: 'Count up.', attachments: [] });
  await Promise.race([edited.promise, first.session(id).ended()]);
  const undo = { id, redo: false, overwrite: [] };
  await expect(changeHandlers(first)['undo.apply'](undo)).rejects.toThrow(/is working/);
  await expect(changeHandlers(restarted)['undo.apply'](undo)).rejects.toMatchObject({ code: 'SessionLocked' });
  expect(text()).toBe('two');
  await first.close();

  const handlers = changeHandlers(restarted);
  await expect(handlers['undo.apply']({ ...undo, path: '../b.txt' })).rejects.toMatchObject({ code: 'NotFound' });
  expect(await handlers['changes.versions']({ id, path: 'a.txt' })).toMatchObject({ before: 'one', after: 'two' });
  expect(await handlers['undo.apply'](undo)).toEqual({ restored: ['a.txt'], skipped: [] });
  expect(text()).toBe('one');
  expect(await handlers['changes.list']({ id })).toMatchObject({ files: [{ path: 'a.txt', undone: true }] });
});
