import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SessionFolder } from '#core/log/folder.ts';
import { childEnvironment } from '#core/platform/processes/environment.ts';
import { endProcessTree } from '#core/platform/processes/process-tree.ts';
import { commandEvidence, stopSurvivors } from '#core/shell/command-record.ts';
import { idsInside, places } from '../support/bubblewrap.ts';
import { scratch } from '../support/scratch.ts';
import { living, pidsIn } from '../support/shell-bench.ts';

const soon = (check: () => unknown) => vi.waitFor(check, 10_000);

async function startOwner(command: string, sandboxed = false) {
  const workspace = scratch();
  const folder = new SessionFolder(scratch());
  folder.create();
  const script = join(import.meta.dirname, '../support/shell-owner.ts');
  const owner = spawn(process.execPath, [script, folder.dir, workspace, command, ...(sandboxed ? ['sandboxed'] : [])], {
    detached: true,
  });
  const exited = once(owner, 'exit');
  onTestFinished(() => void owner.kill('SIGKILL'));
  let printed = '';
  owner.stdout.on('data', (piece) => (printed += piece));
  await soon(() => expect(printed).toContain('ready'));
  return { pid: Number(owner.pid), exited, folder, workspace, pids: pidsIn(printed) };
}

describe('when Belay dies', () => {
  test.each([
    ['alone', 1],
    ['with its process group', -1],
  ])('%s, nothing of its own is left and the command goes no further', async (_how, sign) => {
    const { pid, pids, folder, workspace } = await startOwner(`echo x >> count; echo pid=$$
      (setsid sh -c 'trap "" TERM HUP; sleep 60; :' >/dev/null 2>&1 & echo pid=$!)
      (env -i nohup sleep 60 >/dev/null 2>&1 & echo pid=$!)
      trap '' HUP; echo ready; sleep 60; echo y >> count`);
    const bystander = spawn('sleep', ['60']);
    onTestFinished(() => void bystander.kill());
    expect(living(pids)).toHaveLength(5);
    process.kill(sign * pid, 'SIGKILL');
    await soon(() => expect(living(pids)).toEqual([]));
    expect(living([Number(bystander.pid)])).toHaveLength(1);
    expect(readFileSync(join(workspace, 'count'), 'utf8')).toBe('x\n');
    await soon(async () =>
      expect(await commandEvidence(folder, 'call')).toEqual({
        output: expect.stringContaining('ready'),
        exitCode: null,
        survivors: [],
      }),
    );
  });

  test.for(places)(
    '$place, a command ends where it is, with its output on record',
    async ({ sandboxed, possible }, { skip }) => {
      skip(!possible || process.platform !== 'linux', 'it needs Linux, and bubblewrap if it is named');
      const command = "(setsid sleep 60 &); trap '' HUP; echo ready; sleep 60; touch after";
      const { pid, folder, workspace } = await startOwner(command, sandboxed);
      expect(idsInside(workspace)).not.toEqual([]);
      process.kill(pid, 'SIGKILL');
      await soon(() => expect(idsInside(workspace)).toEqual([]));
      expect(readdirSync(workspace)).toEqual([]);
      expect(await commandEvidence(folder, 'call')).toEqual({ output: 'ready', exitCode: null, survivors: [] });
    },
  );

  test.for(places.flatMap((place) => ['(exit 3)', 'exit 3'].map((last) => ({ ...place, last }))))(
    '$place, the exit code is on record if the shell got that far: $last',
    async ({ sandboxed, possible, last }, { skip }) => {
      skip(!possible, 'bubblewrap cannot start here');
      const { pid, folder, workspace } = await startOwner(
        `echo ready; until [ -e go ]; do sleep 0.02; done; ${last}`,
        sandboxed,
      );
      process.kill(pid, 'SIGSTOP');
      writeFileSync(join(workspace, 'go'), '');
      await soon(async () => expect((await commandEvidence(folder, 'call')).exitCode).toBe(3));
    },
  );

  test('a process that got away is listed and can be stopped', async () => {
    const { pid, pids, folder } = await startOwner(
      `env -i BELAY_COMMAND=$BELAY_COMMAND setsid -f sh -c 'echo ready; exec sleep 61'; sleep 60`,
    );
    onTestFinished(() => stopSurvivors(folder, 'call'));
    process.kill(pid, 'SIGKILL');
    await soon(() => expect(living(pids)).toEqual([]));
    const survivors = async () => (await commandEvidence(folder, 'call')).survivors;
    await soon(async () => expect(await survivors()).toEqual([{ pid: expect.any(Number), command: 'sleep 61' }]));
    await stopSurvivors(folder, 'call');
    expect(await survivors()).toEqual([]);
  });
});

test('a closed shell lets the process exit, and its other children end with it', async () => {
  const { exited, pids } = await startOwner('sleep 60 & echo ready pid=$!');
  expect(await exited).toEqual([0, null]);
  await soon(() => expect(living(pids)).toEqual([]));
});

test('ending a child’s tree reaches what it orphaned', async () => {
  const child = spawn('sh', ['-c', '(sleep 60 & echo pid=$! pid=$$); sleep 60'], { detached: true });
  const pids = pidsIn(String(await once(child.stdout, 'data')));
  expect(living(pids)).toHaveLength(2);
  await endProcessTree(Number(child.pid));
  expect(living(pids)).toEqual([]);
});

describe('the environment for children', () => {
  function withProfile(profile: string) {
    const home = scratch({ shell: `#!/bin/sh\n${profile}\nexec /bin/sh -c "$4"` });
    chmodSync(join(home, 'shell'), 0o755);
    const warnings: string[] = [];
    const env = { PATH: '/usr/bin:/bin', HOME: home, SHELL: join(home, 'shell') };
    return {
      home,
      warnings,
      ask: (login = true, PATH = env.PATH) =>
        childEnvironment(Object.assign(env, { PATH }), { login, onWarning: (text) => warnings.push(text) }),
    };
  }

  test('lacks Belay’s keys and what Electron or an AppImage added', async () => {
    const env = await childEnvironment(
      {
        ...{ LLM_API_KEY: 'a', DEEPSEEK_API_KEY: 'b', DS_KEY: 'c', TYPESAFE_API_KEY: 'd', ELECTRON_RUN_AS_NODE: '1' },
        ...{ APPIMAGE: '/opt/Belay.AppImage', APPDIR: '/tmp/.mount_B', PYTHONHOME: '/tmp/.mount_B/usr' },
        ...{ PATH: '/tmp/.mount_B/bin:/usr/bin', LD_LIBRARY_PATH: '/tmp/.mount_B/lib:', GITHUB_TOKEN: 'mine' },
      },
      { login: false, onWarning: () => {} },
    );
    expect(Object.entries(env)).toEqual([
      ['LANG', expect.stringMatching(/UTF-8$/)],
      ['PATH', '/usr/bin'],
      ['GITHUB_TOKEN', 'mine'],
    ]);
  });

  test('comes from the login shell, once, whatever the profile prints or leaves running', async () => {
    const { ask, home, warnings } = withProfile(
      `printf 'Welcome, A=b'; echo x >> ~/asked; sleep 2 & export PATH=/nvm:$PATH LLM_API_KEY=k LINES2='a\nb=c'`,
    );
    expect((await ask(false)).PATH).toBe('/usr/bin:/bin');
    const [env] = await Promise.all([ask(), ask()]);
    expect(env).toMatchObject({ PATH: '/nvm:/usr/bin:/bin', LINES2: 'a\nb=c' });
    expect([env.LLM_API_KEY, readFileSync(join(home, 'asked'), 'utf8'), warnings]).toEqual([undefined, 'x\n', []]);
  });

  test('keeps the programs of the terminal that started the app, when the profile starts PATH afresh', async () => {
    const { ask } = withProfile('export PATH=/nvm:/bin');
    expect((await ask(true, '/belay/node_modules/.bin:/tools:/bin')).PATH).toBe('/nvm:/bin:/tools');
  });

  test('falls back with a warning when the profile fails', async () => {
    const { ask, warnings } = withProfile('exit 9');
    expect((await ask()).PATH).toBe('/usr/bin:/bin');
    expect(warnings).toEqual([expect.stringContaining('code 9')]);
  });

  test('stops waiting for a slow profile, and lets it finish', async () => {
    const { ask, warnings, home } = withProfile('mkfifo ~/gate; read _ < ~/gate; echo banner; touch ~/finished');
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    const asked = ask();
    await vi.waitFor(() => expect(readdirSync(home)).toContain('gate'), 4000);
    vi.runOnlyPendingTimers().useRealTimers();
    expect((await asked).PATH).toBe('/usr/bin:/bin');
    expect(warnings).toEqual([expect.stringContaining('took more than')]);
    await writeFile(join(home, 'gate'), '\n');
    await soon(() => expect(readdirSync(home)).toContain('finished'));
  });

  test('hangs up on a profile that stalls, which can then clear up', async () => {
    const { ask, home } = withProfile(
      `trap 'touch ~/cleared; exit' HUP; { echo > ~/gate; exec /bin/sleep 300; } & wait`,
    );
    // With this `sleep` first on the PATH, the minute is over once the profile has stalled.
    execFileSync('mkfifo', [join(home, 'gate')]);
    writeFileSync(join(home, 'sleep'), '#!/bin/sh\nread _ < ~/gate', { mode: 0o755 });
    await ask(true, `${home}:/usr/bin:/bin`);
    await soon(() => expect(readdirSync(home)).toContain('cleared'));
  });
});
