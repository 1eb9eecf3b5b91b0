import { execFileSync } from 'node:child_process';
import { linkSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { mask } from '#core/platform/secrets.ts';
import { type Project, type ProjectOptions, startProject } from '../support/belay.ts';
import { call, say } from '../support/stand-in/index.ts';

async function project(options: ProjectOptions) {
  const started = await startProject(options);
  onTestFinished(() => started.close());
  return started;
}

const git = ({ workspace }: Project, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.test', ...args], {
    cwd: workspace,
    stdio: 'pipe',
  });

/** All that was sent to the model or stored, but for the exact copies that undo keeps. */
function everythingKept(p: Project) {
  const artifacts = join(p.sessionDir(), 'artifacts');
  const stored = readdirSync(artifacts).map((name) => readFileSync(join(artifacts, name), 'utf8'));
  return [JSON.stringify(p.log()), ...stored, ...p.standIn.requests.map(({ raw }) => raw)].join('\n');
}

test('what a script prints from secret files, variables, remotes and a renamed secret file is masked', async () => {
  const p = await project({
    files: {
      '.env': 'STRIPE=sk_live_4eC39HqLyjWDarjt\r\nDB_PASSWORD="hunter2"\r\nAPP_NAME=payment-service\r\n',
      'services/api/config/secrets.yaml': 'mail:\n  password: deep-down-below-1\n',
      'old.env': 'API_TOKEN=committed-long-ago-1\n',
      'show.sh': 'cat .env services/api/config/secrets.yaml old.txt; echo $DATABASE_URL; git remote -v',
    },
    env: { DATABASE_URL: 'postgres://shop:s3cr3t@db/shop' },
    replies: [call('bash', { command: 'sh show.sh' }), say('Done.')],
  });
  git(p, 'init');
  git(p, 'add', 'old.env');
  git(p, 'commit', '-m', 'first');
  git(p, 'mv', 'old.env', 'old.txt');
  git(p, 'remote', 'add', 'origin', 'https://me:ghp_remoteToken0123456789@example.test/shop.git');
  expect((await p.run('--mode', 'full', 'Show it.')).code).toBe(0);
  expect(p.seen()).toContain(`postgres://shop:${mask}@db/shop`);
  expect(p.seen()).toContain(`https://me:${mask}@example.test`);
  expect(p.seen()).toContain('APP_NAME=payment-service');
  expect(everythingKept(p)).not.toMatch(/sk_live|hunter2|deep-down|committed-long|s3cr3t|ghp_remote/);
});

test('a secret file that an earlier call made is masked in the next', async () => {
  const p = await project({
    replies: [
      call('bash', { command: 'echo "API_KEY=$(printf made-%s-1 just-now)" > .env' }),
      call('bash', { command: 'cut -d= -f2 .env' }),
      say('Done.'),
    ],
  });
  await p.run('--mode', 'full', 'Make a key.');
  expect(p.seen()).toContain(mask);
  expect(everythingKept(p)).not.toContain('made-just-now');
});

test.each([
  ['read', { path: '.env' }, symlinkSync],
  ['read', { path: 'envs/dev' }, symlinkSync],
  ['read', { path: 'envs/dev' }, linkSync],
  ['edit', { path: '.env', old_str: 'PIN', new_str: 'CODE' }, symlinkSync],
  ['bash', { command: 'cat envs/*' }, symlinkSync],
])('%s %j asks when a link makes it a secret file, and a search skips it', async (tool, input, link) => {
  const p = await project({
    files: { 'envs/dev': 'PIN=pin4711\n' },
    replies: [call('grep', { pattern: 'PIN' }), call(tool, input)],
  });
  link(join(p.workspace, 'envs/dev'), join(p.workspace, '.env'));
  await p.run('Look.');
  expect(p.log('approval_requested')).toMatchObject([
    { data: { tool, reason: expect.stringContaining('may hold secrets') } },
  ]);
  expect(p.seen()).not.toContain('pin4711');
});

test('an edit of a secret file shows none of its other lines', async () => {
  const p = await project({
    files: { '.env': 'PIN=pin4711\nPORT=3000\nOWNER=somebody\n' },
    replies: [call('edit', { path: '.env', old_str: 'PORT=3000', new_str: 'PORT=4000' }), say('Done.')],
  });
  await p.run('Change the port.');
  expect((await p.resume('--approve')).code).toBe(0);
  expect(p.read('.env')).toBe('PIN=pin4711\nPORT=4000\nOWNER=somebody\n');
  expect(everythingKept(p)).not.toMatch(/pin4711|somebody/);
});
