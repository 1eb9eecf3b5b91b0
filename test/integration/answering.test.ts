import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { expect, onTestFinished, test } from 'vitest';
import { cliPath, type Project, startProject } from '../support/belay.ts';
import { call, say } from '../support/stand-in/index.ts';

async function projectRunning(...commands: string[]) {
  const p = await startProject({
    env: { BELAY_SANDBOX: 'off' },
    replies: (_request, index) => (commands[index] ? call('bash', { command: commands[index] }) : say('Done.')),
  });
  onTestFinished(() => p.close());
  return p;
}

function savedRules({ home, workspace }: Project) {
  const file = join(home, 'settings.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).workspaces[workspace].allow : [];
}

const asked = (p: Project, id?: string) => p.log('approval_requested', id).map(({ data }) => data.target);

test('a rule for the session is in its log alone, outlasts a restart, and can be revoked', async () => {
  const p = await projectRunning('touch a', 'touch a', '', 'timeout 9 touch a', '', 'touch a', 'touch a');
  await p.run('Go.');
  const id = p.sessionId();
  expect((await p.resume('--approve', '--for-session')).code).toBe(0);
  expect((await p.resume('Again.')).code).toBe(0);
  expect([asked(p), savedRules(p)]).toEqual([['touch a'], []]);
  expect(p.log('approval_decided')).toMatchObject([{ data: { rules: ['exact:touch a'], for_session: true } }]);

  await p.resume('--revoke', 'exact:touch a', 'Once more.');
  expect(asked(p, id)).toHaveLength(2);
  expect((await p.run('In another session.')).result.status).toBe('needs_input');
});

test('--always saves the rule that was shown or an edited one, and a bad one leaves the call waiting', async () => {
  const p = await projectRunning('touch a', 'mkdir b', 'mkdir c');
  await p.run('Go.');
  await p.resume('--approve', '--always');
  const refused = await p.resume('--approve', '--always', '--rule', 'mkdir *');
  expect([refused.result.summary, existsSync(join(p.workspace, 'b'))]).toEqual([
    expect.stringContaining('wildcard'),
    false,
  ]);
  expect((await p.resume('--approve', '--always', '--rule', 'mkdir')).code).toBe(0);
  expect([asked(p), savedRules(p)]).toEqual([
    ['touch a', 'mkdir b'],
    ['exact:touch a', 'mkdir'],
  ]);
});

test('without the sandbox, writing a file by a redirect asks nothing and can be undone', async () => {
  const p = await projectRunning("cat > a.txt <<'EOF'\n$HOME\nEOF", 'for f in *.txt; do cat "$f"; done > all.log');
  expect((await p.run('Go.')).code).toBe(0);
  expect(p.read('all.log')).toBe('$HOME\n');
  await p.resume('--undo');
  expect(['a.txt', 'all.log'].filter((name) => existsSync(join(p.workspace, name)))).toEqual([]);
});

test('on a terminal, the rule is edited in place and kept for the session', async () => {
  const p = await projectRunning('mkdir "b c"', 'mkdir d');
  const terminal = spawn(process.execPath, [cliPath, 'Go.'], { cwd: p.workspace, env: p.env, cols: 200 });
  const eraseLine = '\x15';
  const answers = [
    ['Allow? ', 'e\r'],
    ["Rule: .*exact:mkdir 'b c'", `${eraseLine}mkdir\r`],
    ['Allow? ', 's\r'],
  ];
  let [screen, seen] = ['', 0];
  terminal.onData((text) => {
    screen += text;
    const [prompt, keys] = answers[0] ?? [];
    if (!prompt || !new RegExp(prompt.replace('?', '\\?'), 's').test(screen.slice(seen))) return;
    seen = screen.length;
    answers.shift();
    terminal.write(keys);
  });
  const { exitCode } = await new Promise<{ exitCode: number }>((resolve) => terminal.onExit(resolve));
  expect([exitCode, screen]).toEqual([0, expect.stringContaining('$ mkdir "b c"')]);
  expect(p.log('approval_decided')).toMatchObject([{ data: { rules: ['mkdir'], for_session: true } }]);
  expect(existsSync(join(p.workspace, 'd'))).toBe(true);
});
