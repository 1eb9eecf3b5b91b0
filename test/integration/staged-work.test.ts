import { expect, test } from 'vitest';
import { judge } from '#core/policy/judge.ts';
import { changeBench } from './changes/bench.ts';

const git = 'git -c user.name=Test -c user.email=test@example.com';

/** `again` and `gone` have a version that only the index holds. */
function stagedProject() {
  const bench = changeBench({ again: '1', gone: '1', staged: '1', edited: '1', 'sub/other': '1' });
  bench.sh(`git init -qb main; git add .; ${git} commit -qm First; git branch side
    echo 2 | tee again gone staged edited; touch new; git add again gone staged new; echo 3 | tee again new; rm gone`);
  const { dir: workspace, home, changes } = bench;
  /** The files that the approval names, if it asks. */
  async function atRisk(command: string, sandbox: object | null = {}) {
    const verdict = await judge(
      { kind: 'command', command, shell: 'bash', cwd: workspace, redefined: async () => [] },
      {
        ...{ mode: 'edit', workspace, home, allow: ['git'], deny: [], sandbox: sandbox ?? undefined },
        hasCopy: (path, isIt) => changes.hasCopy(path, isIt),
      },
    );
    return verdict.kind === 'run' ? '' : (/staged version of (.*?), which/.exec(verdict.reason)?.[1] ?? verdict.reason);
  }
  return { ...bench, atRisk };
}

test('a command asks only if it drops a staged version that exists nowhere else, and names the files', async () => {
  const { atRisk } = stagedProject();
  const expected = {
    'git reset --hard': 'again, gone',
    'cd sub && git reset': 'again, gone',
    'git reset again': 'again',
    'git restore --staged gone': 'gone',
    'git restore -S "$FILE"': 'again, gone',
    'git checkout HEAD -- again': 'again',
    'git checkout -f side': 'again, gone',
    'git rm --cached -f again': 'again',
    'git stash && git pull && git stash pop': 'again, gone',
    'git stash && git stash pop --index': '',
    'git reset HEAD staged edited new && git reset --soft HEAD': '',
    'git checkout -- again && git checkout again && git restore . && git checkout side': '',
    'git add -A && git commit -m Work': '',
  };
  const found = await Promise.all(Object.keys(expected).map(async (command) => [command, await atRisk(command)]));
  expect(Object.fromEntries(found)).toEqual(expected);
  expect(await atRisk('git reset', null)).toBe('again, gone');
});

test('a staged version that undo has a copy of is not at risk, in the index or in a stash', async () => {
  const { atRisk, command, sh } = stagedProject();
  await command('echo 3 > staged; echo 3 > edited; git add edited');
  await command('echo 4 > edited');
  expect(await atRisk('git reset --hard')).toBe('again, gone');
  sh(`${git} stash -q`);
  expect(await atRisk('git stash pop')).toBe('again, gone');
});
