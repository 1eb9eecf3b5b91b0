import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hide, inOrder, read, write } from '#core/sandbox/mounts.ts';
import { seatbeltCommand } from '#core/sandbox/seatbelt.ts';
import { scratch } from '../support/scratch.ts';

// Only macOS can say what a profile does. This shows that an update of the library still makes the one that is meant.
test.skipIf(process.platform === 'win32')('the Seatbelt profile names each mount and each closed port', async () => {
  const [home, temporary] = [scratch({ "it's here/.git/HEAD": '' }), scratch()];
  const root = join(home, "it's here");
  const mounts = inOrder([read('/'), hide(home), write(root), read(join(root, '.git')), write(temporary)]);
  const command = await seatbeltCommand(mounts, temporary, [5432]);
  const words = execFileSync('bash', ['-c', `printf '%s\\0' ${command}`], { encoding: 'utf8' }).split('\0');
  const profile = words[words.indexOf('/usr/bin/sandbox-exec') + 2] ?? '';
  const rules = profile.split(/\n(?=\()/);
  const place = (rule: string, path: string) =>
    rules.findLastIndex((text) => text.startsWith(rule) && text.includes(`(subpath "${path}")`));

  expect(profile).toContain('(deny default');
  expect(place('(deny file-read*', home)).toBeGreaterThan(0);
  expect(place('(allow file-read*', root)).toBeGreaterThan(place('(deny file-read*', home));
  expect(place('(allow file-write*', root)).toBeGreaterThan(0);
  expect(place('(deny file-write*', join(root, '.git'))).toBeGreaterThan(place('(allow file-write*', root));
  expect(profile).toContain('\n(allow file-write* (regex #"^/private/var/tmp/sh-thd-[0-9]+$"))\n');
  expect(profile).toContain('"localhost:*"))\n(deny network-outbound (remote ip "localhost:5432"))');
});
