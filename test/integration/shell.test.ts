import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { commandEvidence, readTerminal } from '#core/shell/command-record.ts';
import { places } from '../support/bubblewrap.ts';
import { shellBench as anyShell, pidsIn } from '../support/shell-bench.ts';

describe.each(places)('$place', ({ sandboxed, possible }) => {
  beforeEach(({ skip }) => skip(!possible, 'bubblewrap cannot start here'));
  const shellBench = (files = {}, env = {}) => anyShell(files, env, sandboxed);

  describe('a command', () => {
    test('gives its output and exit code', async () => {
      const { run, workspace } = shellBench();
      expect(await run('echo out; echo err >&2')).toEqual({
        status: 'ok',
        exit_code: 0,
        cwd: workspace,
        text: 'out\nerr\n[exit 0]',
      });
      expect(await run('no-such-program')).toMatchObject({
        status: 'error',
        text: 'bash: line 1: no-such-program: command not found\n[exit 127]',
      });
      expect(await run('sh -c "kill -KILL \\$\\$"')).toMatchObject({ status: 'error', signal: 'SIGKILL' });
    });

    test('keeps the directory, variables, functions and aliases for the next', async () => {
      const { run, workspace } = shellBench({ 'a b/file': '' });
      const moved = await run('cd "a b"; declare x=1; export y=2; f() { echo f; }; alias g="echo g"');
      expect(moved).toMatchObject({ cwd: join(workspace, 'a b'), text: '[exit 0; now in a b]' });
      expect((await run('ls; echo $x $y; f; g')).text).toBe('file\n1 2\nf\ng\n[exit 0]');
    });

    test('arrives byte for byte, however long', async () => {
      const { run, workspace } = shellBench();
      const body = `${'\tone\ttwo $x `y` é\x03\x04 \\\n'.repeat(300)}${'x'.repeat(10_000)}\n`;
      await run(`cat > out <<'END'\n${body}END`);
      expect(readFileSync(join(workspace, 'out'), 'utf8')).toBe(body);
      expect((await run('echo "saved!now"; mkdir d && echo $_')).text).toBe('saved!now\nd\n[exit 0]');
    });

    test.each([
      ['set -euo pipefail; false', 1],
      ['exit 3', 3],
      ['exec true', 0],
      ['kill -KILL $$', 137],
      ['kill -KILL $PPID; sleep 60', 137],
    ])('that ends the shell says what was lost: %s', async (command, code) => {
      const { run } = shellBench({ 'sub/file': '' });
      await run('cd sub');
      expect(await run(command)).toMatchObject({ exit_code: code, text: expect.stringContaining('variables') });
      expect((await run('ls; false; echo ok')).text).toBe('file\nok\n[exit 0]');
    });

    test.each([
      'echo "open',
      'if true; then',
      'cat <<END\nnever closed',
      'true &&',
      'set -eux',
      'break',
      'continue',
      'return 4',
      'exec >/dev/null 2>&1 9>lock',
      'exec 10>a 12>b 20>c 21>d 22>e 30>f 31>g',
      'IFS=x; PATH=; set -C',
      'read() { :; }; printf() { :; }; trap "" INT; trap - DEBUG',
      'printf "\\0\\1\\0ended\\0007\\0\\1\\0"',
    ])('leaves the shell usable: %s', async (command) => {
      const { run } = shellBench();
      await run('kept=yes');
      expect((await run(command)).status).not.toBe('running');
      expect((await run('false; echo $kept $unset')).text).toBe('yes\n[exit 0]');
    });

    test('sees the exit code of the one before', async () => {
      const { run } = shellBench();
      await run('true');
      expect((await run('echo $?; (exit 7)')).text).toBe('0\n[exit 7]');
      expect((await run('echo $? | cat')).text).toBe('7\n[exit 0]');
      for (const [command, seen] of [
        ['false | true', '1 0, 0'],
        ['false | true; true', '0, 0'],
        ['true | (exit 3) | (exit 4)', '0 3 4, 4'],
        ['(exit 5)', '5, 5'],
      ]) {
        for (const end of ['', ' | cat']) {
          await run(command);
          expect(await run(`echo \${PIPESTATUS[@]}, $?${end}`)).toMatchObject({
            status: 'ok',
            text: `${seen}\n[exit 0]`,
          });
        }
      }
    });

    test("sees its own pipeline's stages", async () => {
      const { run } = shellBench();
      expect(await run('(exit 3) | cat; (exit $((PIPESTATUS[0])))')).toMatchObject({ status: 'error', exit_code: 3 });
    });

    test('loses no last byte that is not UTF-8', async () => {
      const { run } = shellBench();
      expect((await run("printf 'caf\\351'")).text).toBe('caf\uFFFD\n[exit 0]');
    });

    test('has terminals, no other descriptors, and tells tools that nobody is there', async () => {
      const { run } = shellBench();
      const { text } = await run('[ -t 0 -a -t 1 ] && echo $AI_AGENT >/dev/stderr; ls /dev/fd | awk "\\$1 > 9"');
      expect(text).toBe('belay\n22\n[exit 0]');
    });

    test('that removes its directory is back in the root, and is told', async () => {
      const { run, workspace } = shellBench({ 'sub/file': '' });
      await run('mkdir gone && cd gone');
      expect(await run('rmdir "$PWD"')).toMatchObject({
        cwd: workspace,
        text: expect.stringContaining('no longer exists'),
      });
      expect((await run('ls')).text).toBe('sub\n[exit 0]');
      await run('cd sub');
      rmSync(join(workspace, 'sub'), { recursive: true });
      expect((await run('touch made')).text).toMatch(/^Not run: .*sub is gone/);
      expect(await run('ls')).toMatchObject({ cwd: workspace, text: expect.stringMatching(/^\[exit 0/) });
    });

    test('under set -x traces only itself', async () => {
      const { text } = await shellBench().run('set -x; echo a | cat');
      expect(text).not.toMatch(/belay|case/);
      expect(text).toContain('+ cat');
    });

    test('runs in bash without the options and functions of the user’s shell', async () => {
      const env = { SHELL: '/usr/bin/fish', SHELLOPTS: 'noclobber', 'BASH_FUNC_rm%%': '() { echo asked; }' };
      const { run } = shellBench({ file: '' }, env);
      expect((await run('echo 1 > file && rm file && [[ $BASH_VERSION ]] && ls')).text).toBe('[exit 0]');
    });

    test('does not start when its record cannot be written', async () => {
      const { run, context, workspace } = shellBench();
      await run('true');
      rmSync(context.folder.terminal, { recursive: true });
      await expect(run('touch made')).rejects.toThrow('ENOENT');
      expect(existsSync(join(workspace, 'made'))).toBe(false);
    });
  });

  describe('a pipeline', () => {
    test.each([
      ['grep TODO f | wc -l', 'ok'],
      ["cd . && LC_ALL=C grep -E 'a|b' f 2>&1 | sort | head; ls | sort | head", 'ok'],
      ['cat f | grep TODO | while read line; do echo $line; done', 'ok'],
      ['grep TODO f | wc -l; ls | head', 'ok'],
      ['grep TODO missing | wc -l', 'error'],
      ['false | grep TODO | wc -l', 'error'],
      ['grep TODO f | wc -l; false | wc -l', 'error'],
      ['grep TODO f | wc -l; (cd . && false) | tail', 'error'],
      ['grep TODO f; (exit 1) | cat', 'error'],
    ])('has not failed just because a search found nothing: %s', async (command, status) =>
      expect((await shellBench({ f: 'x\n' }).run(command)).status).toBe(status),
    );

    test.each(['(exit 2) | tail -5', '(exit 2) | tail -5 && echo passed', 'true; (exit 2) | cat\n'])(
      'whose earlier stage failed is no success: %s',
      async (command) => {
        const { run } = shellBench();
        expect(await run(command)).toMatchObject({
          status: 'error',
          exit_code: 0,
          text: expect.stringContaining('2 | 0'),
        });
        expect((await run('true')).status).toBe('ok');
      },
    );

    test.each([
      'seq 100000 | head -3',
      'yes | head -1',
      `node -e "setInterval(() => process.stdout.write('1\\n'))" | head -1`,
    ])('that a reader cut short is no failure: %s', async (command) =>
      expect((await shellBench().run(command)).status).toBe('ok'),
    );
  });

  describe('a command that outlasts its call', () => {
    const untilGo = 'until [ -e go ]; do sleep 0.02; done';

    test('is running, takes no other command, and can be waited for', async () => {
      const { run, context, shell, workspace, lateEnds } = shellBench();
      const first = await run(`${untilGo}; echo done`, { timeout: 0.05 });
      const { callId } = context;
      expect(first).toMatchObject({
        status: 'running',
        exit_code: -1,
        text: expect.stringMatching(/running after \d+ s/),
      });
      expect(shell.commandRunning).toBe(true);
      expect((await run('touch typed')).text).toMatch(/^Not run/);
      const waiting = run('');
      writeFileSync(join(workspace, 'go'), '');
      expect(await waiting).toMatchObject({ status: 'ok', continues: callId, text: 'done\n[exit 0]' });
      expect([existsSync(join(workspace, 'typed')), lateEnds]).toEqual([false, []]);
    });

    test('reports a late end and keeps its output for the next wait', async () => {
      const { run, context, lateEnds, shell } = shellBench();
      await run('read; echo late; (exit 4)', { timeout: 0.01 });
      const { callId } = context;
      shell.runningCommand?.write('\r');
      await vi.waitFor(() => expect(lateEnds).toEqual([[callId, 4]]), 10_000);
      expect((await run('')).text).toContain('late\n[exit 4]');
      expect((await run('')).text).toMatch(/No command is running/);
    });

    test.each([
      'read -p "Name: " name',
      'printf "Password: " >/dev/tty; read -s name </dev/tty',
      'name=$(head -1)',
      `node -e "readline.promises.createInterface(process.stdin, process.stdout).question('Name: ').then((name) => { console.log('got', name); process.exit(); })"`,
    ])('shows that it waits for input, and takes it: %s', async (ask) => {
      const { run } = shellBench();
      expect(await run(`${ask}; echo "got $name"`)).toMatchObject({ status: 'running', awaits_input: true });
      expect(await run('Ada', { is_input: true })).toMatchObject({
        status: 'ok',
        text: expect.stringContaining('got Ada'),
      });
    });

    test('guesses once that a pipe hides a question, however late it comes', async () => {
      const { run } = shellBench();
      const ask = `node -e "process.stdin.setRawMode(true).once('data', () => process.exit())"`;
      expect((await run(`sleep 0.6; ${ask} | tail`)).text).toContain('the pipe may hide its question');
      expect((await run('', { timeout: 0.01 })).text).toContain('still running');
    });

    test('takes more text than a terminal holds', async () => {
      const { run, workspace } = shellBench();
      await run('stty -echo; until [ -e go ]; do sleep 0.02; done; head -n 2000 | wc -c', { timeout: 0.01 });
      await run(`${'x'.repeat(99)}\n`.repeat(2000), { is_input: true, timeout: 0.01 });
      writeFileSync(join(workspace, 'go'), '');
      expect((await run('')).text).toMatch(/200000\n\[exit 0\]$/);
    });

    test('takes keys by name', async () => {
      const { run, printed, screen } = shellBench();
      await run('read a; read b; echo "[$a][$b]"; sleep 60', { timeout: 0.01 });
      await run('ENTER', { is_input: true, timeout: 0.01 });
      await run('up', { is_input: true, timeout: 0.01 });
      await printed(/\]\[.*\]/);
      expect(screen()).toContain('[][up]');
      expect(await run('CTRL+C', { is_input: true })).toMatchObject({ exit_code: 130 });
    });

    test('is not taken to wait for input just because it is silent in the middle of a line', async () => {
      expect(await shellBench().run('printf "Building: "; sleep 0.7; echo done')).toMatchObject({ status: 'ok' });
    });

    test('does not pass unread typing on to the next command', async () => {
      const { run } = shellBench();
      await run('read first', { timeout: 0.01 });
      await run('one\ntwo', { is_input: true });
      expect((await run('read -t 0 && echo leftover')).text).toBe('[exit 1]');
    });

    test.each([
      'sleep 60',
      'while :; do :; done',
      'f() { while :; do sleep 60; done; }; while :; do f; done',
      'read x',
    ])('is interrupted by C-c, with the rest skipped and the shell kept: %s', async (command) => {
      const { run, printed } = shellBench();
      await run(`kept=yes; echo begun; ${command}; echo after`, { timeout: 0.01 });
      await printed(/begun/);
      const result = await run('C-c', { is_input: true });
      expect(result).toMatchObject({ status: 'error', exit_code: 130, text: expect.not.stringContaining('after') });
      expect((await run('echo $kept')).text).toBe('yes\n[exit 0]');
    });

    test('is ended by reset, which starts afresh in the workspace', async () => {
      const { run, lateEnds, workspace } = shellBench({ 'sub/file': '' });
      await run('cd sub; x=1; sleep 60', { timeout: 0.05 });
      expect(await run('echo "[$x]"', { reset: true })).toMatchObject({ cwd: workspace, text: '[]\n[exit 0]' });
      expect(lateEnds).toEqual([[expect.any(String), null]]);
    });
  });

  describe('Stop', () => {
    test('ends the whole tree, detached and stubborn parts too, and spares jobs and the shell', async () => {
      const { run, context, printed, screen, shell, workspace, living } = shellBench({
        'start.sh': `trap '' TERM INT HUP
        sleep 60 & echo pid=$!
        (setsid sleep 60 >/dev/null 2>&1 & echo pid=$!)
        env -i sleep 60 & echo pid=$!
        echo up; wait`,
      });
      await run('kept=yes; sleep 60 | (cat; :) &');
      const stop = new AbortController();
      context.signal = stop.signal;
      const result = run('( (while :; do sleep 1; done) & echo pid=$! ); sh start.sh; touch after');
      await printed(/up/);
      stop.abort();
      expect(await result).toMatchObject({ status: 'error', cancelled: true });
      expect(pidsIn(screen())).toHaveLength(4);
      expect(living(pidsIn(screen()))).toEqual([]);
      expect(existsSync(join(workspace, 'after'))).toBe(false);
      expect(shell.jobs()).toMatchObject([{ running: true }]);
      context.signal = new AbortController().signal;
      expect((await run('echo $kept; jobs -r | grep -c Running')).text).toBe('yes\n1\n[exit 0]');
    });

    test.each(['yes', 'trap "" INT; echo y; while :; do :; done'])('ends what never pauses: %s', async (command) => {
      const { run, shell, printed } = shellBench();
      await run(command, { timeout: 0.01 });
      await printed(/y/);
      expect(await shell.stopForeground()).toBe(command);
      expect((await run('echo ok')).text).toBe('ok\n[exit 0]');
    });
  });

  describe('a background job', () => {
    const chatty = 'while :; do echo tick; sleep 0.01; done';

    test.each([`sh -c '${chatty}' &`, `(${chatty}) &`, `(sh -c '${chatty}' &)`])(
      'that & left behind is listed, read and stopped, and stays out of later results: %s',
      async (command) => {
        const { run, job, tools, shell } = shellBench();
        expect(tools.process.applies?.()).toBe(false);
        expect(await run(command)).toMatchObject({ status: 'ok', text: expect.stringContaining('job 1') });
        expect((await run('sleep 0.1; echo mine')).text).toBe('mine\n[exit 0]');
        expect((await job('list')).text).toBe(`1: running: ${command}`);
        await vi.waitFor(async () => expect((await job('read', { id: 1 })).text).toContain('tick'), 10_000);
        await job('stop', { id: '1' });
        expect(shell.jobs()).toMatchObject([{ running: false }]);
        expect((await run('true')).text).toBe('[exit 0]');
      },
    );

    test.each([
      '(sleep 60 > log 2>&1 &)',
      '( (while :; do sleep 1; done) >log 2>&1 & )',
      '(env -i sleep 60 >log 2>&1 &)',
      'setsid -f sleep 60 >log 2>&1 </dev/null',
    ])('that slipped away from the shell is a job, with Stop and an ending: %s', async (command) => {
      const { run, shell, jobEnds, context } = shellBench();
      expect((await run(command)).text).toBe('[exit 0; left running as job 1]');
      const { callId } = context;
      expect((await run('sleep 0.05')).text).toBe('[exit 0]');
      await shell.stopJob('1');
      expect(jobEnds).toEqual([{ callId, job: '1', exitCode: null, stoppedByUser: true }]);
    });

    test('that would be one too many is refused until another is stopped', async () => {
      const { run, job } = shellBench();
      for (let count = 0; count < 25; count++) await run('sleep 60 &');
      expect((await run('true')).text).toMatch(/^Not run: 25 jobs/);
      await job('stop', { id: '7' });
      expect((await run('echo ok')).text).toBe('ok\n[exit 0]');
    });

    test('that kills the shell keeps the next command from running without its variables', async () => {
      const { run, shell, workspace } = shellBench();
      await run('out=build; (until [ -e go ]; do sleep 0.02; done; kill -KILL $$) &');
      writeFileSync(join(workspace, 'go'), '');
      await shell.job('1').finished;
      expect((await run('touch "$out-made"')).text).toMatch(/shell was killed/);
      expect((await run('ls')).text).toBe('go\n[exit 0]');
    });

    test('reports its own end', async () => {
      const { run, jobEnds, context } = shellBench();
      await run('until [ -e go ]; do sleep 0.02; done; exit 9', { background: true });
      const { callId } = context;
      await run('touch go');
      await vi.waitFor(
        () => expect(jobEnds).toEqual([{ callId, job: '1', exitCode: 9, stoppedByUser: false }]),
        10_000,
      );
    });

    test('with its output redirected is a job too, and the shell can still kill it', async () => {
      const { run, shell } = shellBench();
      await run('sleep 60 >log 2>&1 &');
      expect(shell.jobs()).toMatchObject([{ running: true }]);
      await run('kill $!; wait');
      expect(shell.jobs()).toMatchObject([{ running: false }]);
    });

    test('sees the shell’s variables, takes input, outlives an exit and gives its exit code', async () => {
      const { run, job, shell } = shellBench();
      await run('word=hello');
      expect(await run('read name; echo "$word $name"; exit 5', { background: true })).toMatchObject({
        status: 'ok',
        job: '1',
      });
      await run('exit');
      let { text } = await job('write', { id: '1', text: 'Ada' });
      await shell.job('1').ended;
      text += (await job('read', { id: '1' })).text;
      expect(text).toMatch(/hello Ada[\s\S]*\[exit 5\]/);
      expect(shell.jobs()).toMatchObject([{ running: false, exitCode: 5 }]);
    });

    test('is interrupted by its own C-c only', async () => {
      const { run, job, shell } = shellBench();
      await run('sleep 60', { background: true });
      await run('sleep 60', { timeout: 0.1 });
      await run('C-c', { is_input: true });
      expect(shell.jobs()).toMatchObject([{ running: true }]);
      await job('write', { id: '1', text: 'C-c' });
      expect(await shell.job('1').ended).toMatchObject({ exitCode: 130 });
    });

    test('that fails at once is an error, not a job', async () => {
      const { run, job } = shellBench();
      expect(await run('echo no; false', { background: true })).toMatchObject({
        status: 'error',
        text: 'no\n[exit 1]',
      });
      expect((await job('read', { id: '1' })).text).toBe('There is no job 1. There are no jobs.');
    });

    test('ends when the shell is closed, even if it detached itself', async () => {
      const { run, shell, living } = shellBench();
      const { text } = await run(
        'echo pid=$$; sleep 60 & echo pid=$!; (setsid sleep 60 >/dev/null 2>&1 & echo pid=$!)',
      );
      await run('(setsid sleep 60 >/dev/null 2>&1 & echo pid=$! > daemon)');
      const pids = pidsIn(text + (await run('cat daemon')).text);
      expect(living(pids)).toHaveLength(4);
      await shell.close();
      expect(living(pids)).toEqual([]);
    });
  });

  describe('parking', () => {
    const state =
      'pwd; echo "$x|$y|$1|$OLDPWD"; declare -p list; printenv LANG || echo none; printenv y; f a; g; umask; set -o | grep pipefail; dirs';

    test('ends every process, and the next command carries on', async () => {
      const { run, shell, living, workspace } = shellBench({ 'a b/file': '' });
      await run(`pushd "a b"; x=$'1\\n\\xff "é'; export y=2; list=(p 'q r'); unset LANG; set -o pipefail -- one; umask 027
      shopt -s extglob; trap 'touch ended' EXIT; alias g='echo g'`);
      await run('f() { case $1 in @(a|b)) echo f ;; esac; }');
      const before = await run(state);
      const pids = pidsIn((await run('echo pid=$$ pid=$PPID; printf %s "$x" > x')).text);
      expect(living(pids)).toHaveLength(2);
      await shell.park();
      await shell.park();
      expect(living(pids)).toEqual([]);
      expect(await run(state)).toEqual(before);
      expect(before.text).toMatch(/\|2\|one\|.*\n.*q r.*\nnone\n2\nf\ng\n0027/);
      expect((await run('printf %s "$x" | cmp - x; trap -p EXIT')).text).toMatch(/^trap -- 'touch ended' EXIT/);
      expect(existsSync(join(workspace, 'a b/ended'))).toBe(false);
      await shell.park();
      expect((await shell.changes()).redefines('f')).toBe(true);
    });

    test('leaves a job and a running command alone', async () => {
      const { run, shell } = shellBench();
      await run('sleep 60 &');
      await shell.park();
      expect(await run('kill $! && read line && echo "got $line"', { timeout: 0.05 })).toMatchObject({
        status: 'running',
      });
      await shell.park();
      expect((await run('it', { is_input: true })).text).toContain('got it');
    });
  });

  if (sandboxed)
    test('a command cannot write to the records', async () => {
      const { run, context } = shellBench();
      await run('(exit 3)');
      const { callId, folder } = context;
      expect((await run(`echo 'exit 0' > ${folder.terminal}/${callId}.state`)).status).toBe('error');
      expect((await commandEvidence(folder, callId)).exitCode).toBe(3);
    });

  describe('output', () => {
    test('reaches the model as the last frame, and the window and the disk raw', async () => {
      const { run, context, screen } = shellBench();
      const result = await run(
        String.raw`for i in {1..500}; do printf '\r\e[32m%d%%\e[0m\e[K' $i; done; printf '\nerror: 한글\n'`,
      );
      expect(result.text).toBe('500%\nerror: 한글\n[exit 0]');
      expect(screen()).toContain('\x1b[32m499%');
      expect(await readTerminal(context.folder, context.callId)).toEqual({ text: screen(), end: screen().length });
      expect(await commandEvidence(context.folder, context.callId)).toMatchObject({
        output: '500%\nerror: 한글',
        exitCode: 0,
      });
    });

    test('that is long keeps its start, failures and end, and is saved whole', async () => {
      const { run, context } = shellBench();
      const result = await run('seq 20000; echo "FAILED test_total - AssertionError"; seq 20001 40000');
      expect(result.text).toMatch(/^1\n2\n[\s\S]*omitted.*\nFAILED test_total[\s\S]*\n40000\n\[exit 0\]$/);
      expect(Buffer.byteLength(result.text)).toBeLessThanOrEqual(6000);
      const lines = context.folder
        .readArtifact(result.full_output ?? '')
        ?.toString()
        .split('\n');
      expect([lines?.length, lines?.[0], lines?.[30_000]]).toEqual([40_002, '1', '30000']);
      context.resultBytes = 500;
      const small = await run('seq 400');
      expect(Buffer.byteLength(small.text)).toBeLessThanOrEqual(500);
      expect(context.folder.readArtifact(small.full_output ?? '')?.toString()).toMatch(/^1\n[\s\S]*400\n$/);
    });

    test('past the cap keeps its start and end on disk, and reaches the window in bounded pieces', async () => {
      const { run, context, shown } = shellBench();
      const result = await run('echo first; head -c 70000000 /dev/zero | tr "\\0" x; printf "\\nlast"');
      expect(result.text).toMatch(/^first\n[\s\S]*70 MB omitted[\s\S]*last\n\[exit 0\]$/);
      for (const file of [
        context.folder.artifactPath(result.full_output ?? ''),
        join(context.folder.terminal, `${context.callId}.log`),
      ]) {
        expect(statSync(file).size).toBeLessThan(64e6);
      }
      const saved = await readTerminal(context.folder, context.callId);
      expect(saved?.text).toMatch(/characters omitted …\]\r\nx+\r\nlast$/);
      expect(saved?.end).toBe(70_000_013);
      expect(Math.max(...shown.map(({ text }) => text.length))).toBeLessThanOrEqual(32_768);
    });

    test('holds none of Belay’s keys, and other secrets only masked, in private files', async () => {
      const env = { LLM_API_KEY: 'own-key-0123456789', GITHUB_TOKEN: 'ghp_0123456789abcdef' };
      const { run, context, screen } = shellBench({}, env);
      const { text } = await run('env | grep --color=always -E "own-key|56789abc"');
      expect(text).toMatch(sandboxed ? /^\[exit 1: no match\]$/ : /^GITHUB_TOKEN=\[secret masked/);
      const files = readdirSync(context.folder.terminal).map((name) => join(context.folder.terminal, name));
      expect([text, screen(), ...files.map((file) => readFileSync(file))].join()).not.toMatch(/ghp_|own-key-/);
      expect(new Set(files.map((file) => statSync(file).mode & 0o777))).toEqual(new Set([0o600]));
    });
  });
});
