import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { describeProgress } from '#shared/wording/progress.ts';
import { describeReceipt } from '#shared/wording/receipt.ts';
import { project } from '../support/project.ts';
import { sandboxedProject } from '../support/sandboxed.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const patch = (body: string) => `*** Begin Patch\n${body}\n*** End Patch`;
const outcomes = (events) =>
  events
    .filter(({ kind }) => kind === 'tool_finished' || kind === 'call_skipped')
    .map(({ data }) => `${data.tool} ${data.status ?? data.reason}`);

test.each(['deepseek', 'anthropic', 'openai', 'gemini'] as const)(
  'patches and lists of edits run as edits, and go back to %s with their reasoning',
  async (provider) => {
    const edit = (old_string: string, new_string: string) => ({ old_string, new_string });
    const hunks = '*** Update File: a.txt\n@@\n one\n-two\n+2\n@@ four\n-three\n*** Add File: new.txt\n+x\n+';
    const reply = calls(
      call('TodoWrite', { todos: [{ content: 'Count', status: 'pending' }] }),
      call('bash', { command: `cd web && apply_patch <<'EOF'\n${patch(hunks)}\nEOF\ntest -f new.txt` }),
      call('apply_patch', { input: patch('*** Update File: web/a.txt\n-five\n+5') }),
      call('MultiEdit', { file_path: 'web/a.txt', edits: [edit('one', '1'), edit('six', '6'), edit('four', '4')] }),
    );
    const files = { 'web/a.txt': 'one\r\ntwo\r\nthree\r\nfour\r\nfive' };
    const p = await project({ provider, files, replies: [{ ...reply, reasoning: 'Let me count.' }, say('Done.')] });
    expect((await p.ask('Work')).summary).toBe('Done.');
    expect(outcomes(p.log()).join()).toBe(
      'note ok,edit ok,edit ok,write ok,bash ok,edit ok,edit ok,edit error,edit not_run',
    );
    expect([p.read('web/a.txt'), p.read('web/new.txt')]).toEqual(['1\r\n2\r\nfour\r\n5', 'x\n\n']);
    expect(p.log('tool_finished')[0].data.note).toBe('- [pending] Count');
    const { blocks } = p.log('reply')[0].data;
    expect(blocks.flatMap((block) => block.call ?? [])).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
    // Gemini takes a signature back in place of its thoughts.
    const kept = /"thoughtSignature":"([^"]+)"/.exec(JSON.stringify(blocks))?.[1] ?? 'Let me count.';
    expect(p.standIn.requests.map(({ raw }) => raw.includes(kept))).toEqual([false, true]);
  },
);

test('a workdir holds for its one command, and a missing one runs nothing', async () => {
  const reply = calls(
    call('bash', { command: 'sh test.sh # as always', workdir: "it's here" }),
    call('bash', { command: 'touch second' }),
    call('bash', { command: 'true; touch third', workdir: 'gone' }),
  );
  const p = await project({ files: { "it's here/test.sh": 'touch first' }, replies: [reply, say('Done.')] });
  await p.run('--mode', 'full', 'Work');
  expect(outcomes(p.log())).toEqual(['bash ok', 'bash ok', 'bash error']);
  const changed = p.log('files_changed').flatMap(({ data }) => data.changes.map(({ path }) => path));
  expect(changed).toEqual(["it's here/first", 'second']);
  const [check] = p.log('tool_started')[0].data.checks;
  expect([check.name, check.exit_code_hidden]).toEqual(["sh test.sh (in it's here)", undefined]);
});

test('a hunk matches whole lines, and its folder keeps its quotes', async () => {
  const change = (hunk: string) => call('apply_patch', { input: patch(`*** Update File: (app)/a\n${hunk}`) });
  const inFolder = `cd "(app)" && apply_patch <<'EOF'\n${patch('*** Update File: a\n-x = 1\n+x = 2\n')}\nEOF\ntest -f a`;
  const reply = calls(change('-wait = 5\n+wait = 9'), change('-ax = 1'), call('bash', { command: inFolder }));
  const p = await project({ files: { '(app)/a': 'wait = 50\nmax = 1\nx = 1\nend' }, replies: [reply, say('Done.')] });
  await p.ask('Work');
  expect(outcomes(p.log()).join()).toBe('edit error,edit error,edit ok,bash ok');
  expect(p.seen()).toContain('only part of a line of (app)/a, from line 1.');
  expect(p.read('(app)/a')).toBe('wait = 50\nmax = 1\nx = 2\nend');
});

test('in routed mode a command does not run without the patch before it', async () => {
  const replace = call('bash', { command: `apply_patch <<'EOF'\n${patch('*** Add File: new\n+x')}\nEOF\nrm old` });
  const p = await project({
    files: { old: 'x' },
    routes: ['bash', 'done', 'complete'],
    replies: [calls(call('bash', { command: 'true' }), replace), say('Done.')],
  });
  await p.ask('Work');
  expect(outcomes(p.log()).join()).toBe('write not_run,bash not_run,bash ok');
  expect(p.read('old')).toBe('x');
});

test('in routed mode a patch that edits and adds files runs whole', async () => {
  const body = '*** Add File: first\n+1\n*** Update File: a\n-old\n+new\n*** Add File: last\n+2';
  const p = await project({
    files: { a: 'old\n' },
    routes: ['edit', 'done', 'complete'],
    replies: [
      calls(call('apply_patch', { input: patch(body) }), call('write', { path: 'b', file_text: '' })),
      say('Done.'),
    ],
  });
  await p.ask('Work');
  expect(outcomes(p.log()).join()).toBe('write not_run,write ok,edit ok,write ok');
  expect(['first', 'a', 'last'].map(p.read)).toEqual(['1\n', 'new\n', '2\n']);
});

test('in the sandbox what follows a piece that never started does not run without its cd', async () => {
  const files = { 'web/clean.sh': 'rm a', 'clean.sh': 'rm a', a: '', '.mcp.json': '{}' };
  const p = await sandboxedProject({ files });
  p.commitAll();
  p.git('rm', '-q', '.mcp.json');
  p.git('commit', '-qm', 'Second');
  await p.work(['cd web && git checkout HEAD~; sh clean.sh']);
  expect(outcomes(p.log()).join()).toBe('bash error,bash not_run');
  expect(p.read('a')).toBe('');
});

test('a tool that does not exist is answered with those that were offered', async () => {
  const p = await project({ replies: [call('fly', {}), say('Done.')] });
  await p.ask('Work');
  const offered = p.standIn.requests[0].body.tools.map((tool) => tool.function.name);
  expect(p.log('tool_finished')[0].data.text).toContain(`Use ${offered.join(', ')}.`);
});

test('in the sandbox rg is found, npm has nothing to warn of, and tests and a commit can share a line', async () => {
  const p = await sandboxedProject({ files: { a: 'old\n', 'test.sh': 'grep -q new a', '.env': 'A=1' } });
  p.commitAll();
  const { results } = await p.work(
    [
      'rg -c old a; npm config get fund',
      'sh test.sh | tail && git commit -qm Broken --allow-empty; echo after',
      'cat .env && sh test.sh; git commit -qm Refused --allow-empty',
      'echo new >a && name=Fixed && sh test.sh && git add a && git commit -qm $name',
    ],
    '--unattended',
  );
  expect(results[0]).toMatch(/^1\n(?![\s\S]*devdir)/);
  expect(outcomes(p.log()).join().replaceAll('bash ', '')).toBe('ok,error,not_run,ok,refused,not_run,ok,ok');
  expect(p.git('log', '--format=%s')).toBe('Fixed\nFirst');
});

test('in the sandbox the file tools share /tmp with commands, and follow no link out of it unasked', async () => {
  const elsewhere = scratch({ key: 'private words' });
  const name = `/tmp/${randomUUID()}`;
  const write = (path: string, file_text = 'echo first') => call('write', { path, file_text });
  const p = await project({
    env: { BELAY_SANDBOX: '' },
    replies: () => replies.shift(),
  });
  const links = `ln -s ${elsewhere}/key ${name}/link; ln -s ${elsewhere} ${name}/folder; ln -s ${elsewhere}/new ${name}/loose`;
  const replies = [
    calls(
      write(`${name}/x.sh`),
      write(`${name}/x.sh`, 'echo draft'),
      call('edit', { path: `${name}/x.sh`, old_str: 'draft', new_str: 'made' }),
      call('bash', { command: `sh ${name}/x.sh > ${name}.log; ${links}` }),
      call('read', { path: `${name}.log` }),
      call('grep', { pattern: 'made|private', path: name }),
      write(join(p.workspace, 'kept')),
    ),
    calls(
      call('read', { path: `${name}/link` }),
      ...[`${name}/link`, `${name}/folder/new`, `${name}/loose`].map((path) => write(path)),
      ...[elsewhere, dirname(p.workspace), `${name}-out`].map((folder) => write(join(folder, 'new'))),
    ),
    say('Done.'),
  ];
  await p.run('--unattended', `Work, and save the result in ${name}-out, and the log as ${name}.log.`);
  expect(outcomes(p.log()).join()).toBe(
    `write ok,write ok,edit ok,bash ok,read ok,grep ok,write ok,read refused${',write refused'.repeat(6)}`,
  );
  const [ran, read, found] = p.log('tool_finished').slice(3);
  expect(ran.data.text).toContain(`[${name}.log is in the sandbox's own /tmp`);
  expect([read.data.text, found.data.text]).toEqual(['1|made', `${name}/x.sh\n1|echo made`]);
  expect([existsSync(name), readdirSync(elsewhere)]).toEqual([false, ['key']]);
  expect(p.log('final')[0].data.receipt.files.map(({ path }) => path)).toEqual(['kept']);
});

test('packages that the agent installed are not called the user’s work', async () => {
  const install = call('bash', { command: 'git init -q; mkdir -p node_modules/a; touch node_modules/a/b' });
  const p = await project({ files: { mine: 'x' }, replies: [install, say('Done.'), say('Done again.')] });
  await p.ask('Work');
  await p.ask('More');
  expect(p.log('situation').at(-1).data.uncommitted).toEqual(['mine']);
});

test('a cd that the shell has already made is made again from the workspace', async () => {
  const steps = ['cd web && touch a', 'cd web && touch b', 'cd web && mkdir web', 'cd web && touch c'];
  const reply = calls(...steps.map((command) => call('bash', { command })));
  const p = await project({ files: { 'web/x': '' }, replies: [reply, say('Done.')] });
  await p.ask('Work');
  expect(p.log('final')[0].data.receipt.files.map(({ path }) => path)).toEqual(['web/a', 'web/b', 'web/web/c']);
});

test('in the sandbox the model is warned of what the user staged, and both hear when a commit takes it along', async () => {
  const p = await sandboxedProject({ files: { staged: 'old', edited: 'old' } });
  p.commitAll();
  writeFiles(p.workspace, { staged: 'mine', edited: 'mine' });
  p.git('add', 'staged');
  const commit = (name: string, paths = '') => `touch ${name} && git add ${name} && git commit -qm ${name} ${paths}`;
  const results = await p.open().ask(commit('a', '-- a'), commit('b'), 'git reset -q --soft HEAD~');
  expect(p.log('situation')[0].data.text).toContain('They have staged staged, which');
  expect(results.map((text) => /had uncommitted work: (.*?)\./.exec(text)?.[1])).toEqual([
    undefined,
    'staged',
    undefined,
  ]);
  expect(describeReceipt(p.log('final')[0].data.receipt)).toContain('Committed, and held work of yours: staged');
});

test('in the sandbox pnpm has a store of its own at the path of the user’s, and Husky sends nobody outside', async () => {
  const p = await sandboxedProject({ files: { 'pnpm-lock.yaml': '' } });
  const store = join(p.userHome, '.local/share/pnpm/store');
  writeFiles(store, { 'v10/private': '' });
  const [listing, install] = await p
    .open()
    .ask(
      'cd "$npm_config_store_dir" && touch own && pwd && ls',
      "echo '> husky'; echo 'error: could not lock config file .git/config: Read-only file system'",
    );
  expect([listing, readdirSync(store)]).toEqual([expect.stringContaining(`${store}\nown\n[exit 0`), ['v10']]);
  expect(install).toMatch(/The install does not depend on that\.\]$/);
});

test('in the sandbox a check that the user stopped is not said to have failed', async () => {
  const p = await sandboxedProject({ files: { 'test.sh': 'echo begun; sleep 60' } });
  const { api, ask, next } = p.open();
  const [begun, first] = [next('tool_output'), ask('sh test.sh')];
  await begun;
  await api.call('session.stop', { id: p.sessionId() });
  await first;
  await ask();
  expect(describeProgress(p.log('tool_finished')[0])).toBe('  stopped');
  expect(describeReceipt(p.log('final')[0].data.receipt)).toEqual([
    'Last check: sh test.sh (stopped)',
    'The last check was stopped.',
  ]);
});
