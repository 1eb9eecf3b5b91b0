import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { call } from './stand-in/index.ts';

const biome = join(import.meta.dirname, '../../node_modules/.bin/biome');
const git = 'git -c user.name=Test -c user.email=test@example.com';

/** Fills `dir` with a project in which the user has uncommitted work. With `withGit`, the rest is committed. */
export function makeUsedProject(dir: string, withGit: boolean) {
  const script = `
    mkdir -p src media/icons media/empty
    for n in $(seq 30); do echo "export const   n$n = {a:$n}" > src/n$n.js; head -c 3000 /dev/urandom > media/icons/$n.bin; done
    printf 'caf\\xe9\\r\\n' > notes.txt; echo 'echo run' > run.sh; chmod 755 run.sh; chmod 750 media/icons
    ln -s ../run.sh media/run; ln -s src/n1.js first; echo .env > .gitignore
    ${withGit ? `git init -q -b main; git add .; ${git} commit -qm First` : ''}
    echo '// my unfinished work' >> src/n2.js; echo mine > untracked.txt; echo PORT=1 > .env; chmod 600 .env`;
  execFileSync('bash', ['-ec', script], { cwd: dir });
}

/** Calls that change that project in every way that a shell can. */
export function roughCalls(withGit: boolean) {
  const bash = (command: string) => call('bash', { command });
  return [
    bash("perl -pi -e 's/export const/export let/' src/*.js; perl -pi -e s/1/2/ .env"),
    bash(withGit ? 'git reset -q --hard && git clean -fdxq' : 'rm untracked.txt .env; echo lost > src/n2.js'),
    call('write', { path: 'docs/new/readme.md', file_text: 'New.\n' }),
    bash(`${withGit ? 'git ' : ''}mv src/n3.js src/three.js`),
    bash('rm -r media; echo now a file > media'),
    bash('chmod 644 run.sh; chmod +x notes.txt; ln -sf run.sh first'),
    bash(`${biome} format --write src`),
    call('edit', { path: 'run.sh', old_str: 'run', new_str: 'walk' }),
  ];
}
