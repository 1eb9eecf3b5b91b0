import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { say } from '../support/stand-in/index.ts';

// Written by Belay 0.1.0. Users have sessions like it, so it is never regenerated.
const stored = join(import.meta.dirname, '../fixtures/format-1');

test('a session in format 1 opens whole: its approval, its words, its checkpoint and its undo', async () => {
  const { resume, home, workspace, seen, read } = await project({
    files: { 'a.txt': 'new\n' },
    replies: [say('Left it.')],
  });
  cpSync(stored, join(home, 'sessions'), { recursive: true });
  expect((await resume('--move', workspace)).result.summary).toContain('$ touch b.txt');
  expect((await resume('--deny')).result.summary).toBe('Left it.');
  expect(seen()).toMatch(/Never commit[\s\S]*Make a\.txt say new[\s\S]*Now add b\.txt[\s\S]*Changed it\./);
  await resume('--undo');
  expect([read('a.txt'), readdirSync(workspace)]).toEqual(['old\n', ['a.txt']]);
});
