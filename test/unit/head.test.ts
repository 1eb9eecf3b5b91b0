import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readHead } from '#core/changes/head.ts';
import { scratch } from '../support/scratch.ts';

const files = {
  'main/.git/HEAD': `${'b'.repeat(40)}\n`,
  'main/.git/packed-refs': `${'a'.repeat(40)} refs/heads/fix\n`,
  'main/.git/worktrees/tree/HEAD': 'ref: refs/heads/fix\n',
  'main/.git/worktrees/tree/commondir': '../..\n',
  'tree/.git': 'gitdir: ../main/.git/worktrees/tree\r\n',
  'tree/web/a.txt': '',
};

test('HEAD is found from a subfolder of a worktree, and when it is detached', () => {
  const dir = scratch(files);
  expect(readHead(join(dir, 'tree/web'))).toBe('fix at aaaaaaaaaaaa');
  expect(readHead(join(dir, 'main'))).toBe('bbbbbbbbbbbb');
});

test.skipIf(process.platform === 'win32')('a named pipe called .git does not block the process', () => {
  const dir = scratch();
  execFileSync('mkfifo', [join(dir, '.git')]);
  expect(readHead(dir)).toBeUndefined();
});
