import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { everythingServer } from '../support/mcp.ts';
import { project } from '../support/project.ts';
import { onTerminal, onTerminalUnder } from '../support/pty.ts';
import { startService } from '../support/sandboxed.ts';
import { call, fail, hang, say } from '../support/stand-in/index.ts';

const [ctrlC, ctrlD, up] = ['\x03', '\x04', '\x1b[A'];
const prompt = '> ';
const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;
const bash = (command: string, more = {}) => call('bash', { command, ...more });
/** A command that runs until the test makes the file. */
const waitFor = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;
const said = (p) => p.log('user').map(({ data }) => data.text);

test('three turns, with an approval, a question and a Ctrl-C', async () => {
  const secret = 'tok-0123456789-abcdefghij';
  const p = await project({
    env: { DEPLOY_TOKEN: secret },
    files: { 'sum.js': 'exports.sum = (a, b) => a - b;\n' },
    replies: [
      call('read', { path: 'sum.js' }),
      call('edit', { path: 'sum.js', old_str: 'a - b', new_str: 'a + b' }),
      bash("export STAGE=blue; touch built; printf '\\033]0;from a tool\\007'"),
      say('Fixed \x1b]0;from a model\x07 it.'),
      call('question', { text: 'Which store?', options: ['SQLite', 'A JSON file'] }),
      hang(say('Thinking it over…')),
      bash('echo "stage $STAGE"'),
      say('Still here.'),
      say('A long log.'),
    ],
  });
  const belay = onTerminal(p);
  await belay.shows('/help', prompt);
  await belay.type(paste(`Fix the sum.\rMy token is ${secret}\r`), 'Fix the sum.↵');
  expect(p.standIn.requests).toEqual([]);
  await belay.type('\r', '+exports.sum = (a, b) => a + b;', 'Allow?');
  expect(existsSync(join(p.workspace, 'built'))).toBe(false);
  await belay.type('y\r', 'Fixed', 'Changed: sum.js +1 -1', prompt);

  await belay.type('Add a store\r', 'Which store?', 'your own answer: ');
  // The reply never ends, so this text can only have been streamed.
  await belay.type('2\r', 'Thinking it over…');
  await belay.type(ctrlC, 'Stopped.', prompt);

  await belay.type('/mode full\r', 'Mode: full', prompt);
  await belay.type('Is the shell the same?\r', '│ stage blue', 'Still here.', prompt);
  await belay.type('/diff\r', '-exports.sum = (a, b) => a - b;', prompt);
  await belay.type('/usage\r', 'Cost: ', 'for 8 prompts', prompt);
  await belay.type('/undo\r', 'Restored sum.js', prompt);
  // Between turns, another process can take its own.
  expect((await p.resume('--compact')).code).toBe(0);
  await belay.type(ctrlD, 'is saved');
  expect(await belay.ended).toBe(0);

  expect(said(p)).toEqual([
    expect.stringMatching(/^Fix the sum\.\nMy token is \[secret/),
    'Add a store',
    'A JSON file',
    'Is the shell the same?',
  ]);
  expect([p.log('stopped').length, p.read('sum.js')]).toEqual([1, 'exports.sum = (a, b) => a - b;\n']);
  expect(belay.text().split('Still here.')).toHaveLength(2);
  expect(belay.raw()).toContain('\x1b[32m+exports.sum');
  expect(belay.raw()).not.toContain('\x1b]0;from');
  const history = join(p.home, 'history.json');
  expect(JSON.parse(readFileSync(history, 'utf8')).at(-1).text).toMatch(/^Fix the sum\.\nMy token is \[secret/);
  if (process.platform !== 'win32') expect(statSync(history).mode & 0o777).toBe(0o600);

  const again = onTerminal({ ...p, env: { ...p.env, NO_COLOR: '1' } }, '--session', p.sessionId());
  await again.shows('Still here.', prompt);
  await again.type(up, '/undo');
  await again.type(up, '/usage');
  await again.type(up, '/diff');
  await again.type('\r', 'No file is changed.', prompt);
  await again.type('/redo\r', 'Restored sum.js', prompt);
  await again.type('/diff\r', '+exports.sum', prompt);
  await again.type(`Why? ${paste('a line of the log\r'.repeat(4000))}`, '4000 lines');
  await again.type('\r', 'Attached the paste', 'A long log.', prompt);
  expect(p.log('user').at(-1).data).toMatchObject({
    text: 'Why? [Pasted text 1]',
    attachments: [{ bytes: 71_999 }],
  });
  again.kill('SIGTERM');
  expect(await again.ended).toBe(2);
  expect(
    again
      .raw()
      .split('\x1b')
      .filter((sequence) => /^\[[\d;]*m/.test(sequence)),
  ).toEqual([]);
});

test('what is typed while the agent works is kept, and answers no approval', async () => {
  const p = await project({ replies: [bash(waitFor('go')), bash('mkdir made'), hang(say('Going on')), say('Done.')] });
  const belay = onTerminal(p);
  await belay.shows('/help', prompt);
  await belay.type('Work\r', 'Allow?');
  await belay.type('y\r', '· bash until');
  await belay.type('y\r', 'Queued');
  await belay.type('yes', '> yes');
  writeFileSync(join(p.workspace, 'go'), '');
  await belay.shows('$ mkdir made', 'Finish your line first');
  await belay.type('\r', 'Allow?');
  await belay.type('n\r', 'Queued');
  // Ctrl-C gives back what the agent has not had, and keeps what is being typed.
  await expect.poll(() => p.standIn.requests.length, { timeout: 30_000 }).toBe(3);
  await belay.type('later\r', 'Queued');
  await belay.type('unfinished', 'unfinished');
  await belay.type(ctrlC, 'Stopped.', 'later↵unfinished');
  const code = 'if (a) {\n\tb(); // ↵\n}';
  await belay.type(` ${paste(code)}${paste('\tunwanted')}`, '3 lines: if (a)', 'unwanted]');
  await belay.type('\x7f\r', 'Done.');
  expect(said(p).join('\n')).toBe(`Work\ny\nyes\nlater\nunfinished ${code}`);
  expect(p.log('approval_decided').map(({ data }) => data.approved)).toEqual([true, false]);
  expect(existsSync(join(p.workspace, 'made'))).toBe(false);
});

test('an answer that was typed ahead of a single task is not taken for one', async () => {
  const p = await project({ replies: [bash('mkdir made'), say('Done.')] });
  const belay = onTerminal(p, 'Work');
  await belay.type('y\r', 'Allow?');
  await belay.type('n\r', 'it was not sent:\ny', 'Done.');
  expect([await belay.ended, existsSync(join(p.workspace, 'made'))]).toEqual([0, false]);
});

test('an interrupted call is reviewed in place, a failure is retried, and a job lasts between turns', async () => {
  const p = await project({
    files: {
      '.belay/commands/serve.md': 'Start the $1 server.',
      '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies code\n---\nTidy up.',
    },
    replies: [
      bash(`echo began; ${waitFor('never')}`),
      fail(402, { error: { message: 'Insufficient Balance' } }),
      say('Recovered.'),
      bash(waitFor('never'), { background: true }),
      say('Serving.'),
      call('plan', { text: '1. Tidy' }),
      bash(waitFor('go')),
      say('Tidied.'),
      say('Afresh.'),
      say('Sunny.'),
      say('Begun anew.'),
    ],
  });
  const crashed = p.start('--json', '--mode', 'full', 'Work');
  await crashed.printed('tool_output');
  crashed.child.kill('SIGKILL');
  await crashed.ended;
  const id = p.sessionId();
  writeFileSync(join(p.home, 'mcp.json'), JSON.stringify({ mcpServers: { demo: everythingServer } }));

  const belay = onTerminal(p, '--continue');
  await belay.shows('its outcome is unknown', 'began', 'Acknowledge and go on?');
  await belay.type('n\r', '/retry asks again', prompt);
  await belay.type('Hello\r', 'Review and acknowledge it first.');
  await belay.type(`${ctrlC}/retry\r`, 'Acknowledge and go on?');
  await belay.type('y, it was harmless\r', 'Insufficient Balance', '/retry tries again.', prompt);
  await belay.type('/retry\r', 'Recovered.', prompt);
  expect(p.log('tool_uncertain')).toMatchObject([{ data: { note: 'it was harmless' } }]);

  await belay.type('/help\r', '/serve', 'Tidies code', prompt);
  await belay.type('/ser\t', '/serve ');
  await belay.type('web\r', 'Serving.', prompt);
  expect(p.seen()).toContain('Start the web server.');
  await belay.type('/plan\r', 'Planning:', prompt);
  await belay.type('/tidy a.js\r', '1. Tidy', 'Approve?');
  await belay.type('y\r', '· bash until');
  await belay.type('/compact\r', 'That waits');
  writeFileSync(join(p.workspace, 'go'), '');
  await belay.shows('Tidied.', 'Compacted', prompt);
  expect(said(p).at(-1)).toBe('Use the tidy skill: a.js');
  await belay.type('/jobs\r', '1  until', prompt);
  await belay.type('/model deepseek-v4-pro low\r', 'Model: deepseek-v4-pro', prompt);
  await belay.type('/new\r', 'Stopped 1 job.', prompt);
  await belay.type('/etc/hosts is a path\r', 'Afresh.', prompt);
  expect([p.standIn.requests.at(-1).body.model, p.seen().includes('Tidied.')]).toEqual(['deepseek-v4-pro', false]);
  await belay.type('/demo:args-prompt Lisbon\r', 'Sunny.', prompt);
  expect(p.seen()).toContain('weather in Lisbon');
  await belay.type(`/resume ${id.slice(0, 8)}\r`, 'Tidied.', prompt);
  await belay.type('/nothing\r', 'There is no command /nothing.', prompt);

  const core = openCore({ home: p.home, env: p.env });
  onTestFinished(() => core.close());
  const api = core.connect(() => {});
  const kept = async () => (await api.call('history.list', {})).filter((line) => /Hello|hosts|Lisbon/.test(line));
  expect(await kept()).toHaveLength(3);
  const other = (await api.call('sessions.list', {})).find((session) => session.id !== id);
  await api.call('session.delete', { id: other.id });
  expect(await kept()).toEqual(['Hello']);
  await api.call('session.delete', { id });
  await belay.type('Still there?\r', 'This session has been deleted.');
  await belay.type('\r', 'Begun anew.', prompt);
  expect(existsSync(p.sessionDir(id))).toBe(false);
  await belay.type('/exit\r');
  expect(await belay.ended).toBe(0);
});

test('after piped input, approvals and plans are still answered in place, unless a program reads the events', async () => {
  const p = await project({
    env: { EDITOR: 'read -r step; echo "$step" >' },
    replies: [call('plan', { text: '1. Guess' }), bash('mkdir made'), say('Done.'), bash('mkdir other')],
  });
  const pipeline = ['sh', '-c', 'echo "+added line" | "$@"', 'sh'];
  const belay = onTerminalUnder(pipeline, p, '--plan', 'Review this');
  await belay.shows('1. Guess', 'Approve?');
  await belay.type('e\r', '\n');
  await vi.waitUntil(() => belay.raw().includes('\x1b[?2004l'), 30_000);
  await belay.type('2. Look\r', 'Approve?');
  await belay.type('y\r', 'Allow?');
  await belay.type('y\r', 'Done.');
  expect([await belay.ended, existsSync(join(p.workspace, 'made'))]).toEqual([0, true]);
  expect(p.seen()).toMatch(/\+added line.*2\. Look/s);
  expect(await onTerminalUnder(pipeline, p, '--json', 'Review this').ended).toBe(2);
});

test.runIf(bubblewrapWorks)(
  'a connection is asked about in the middle of its command, which Ctrl-C there ends',
  async () => {
    const { hits, port } = await startService();
    const get = (name: string) => bash(`curl -sS http://127.0.0.1:${port}/${name}; : > ${name}`);
    const p = await project({
      env: { BELAY_SANDBOX: '' },
      replies: [get('first'), call('question', { text: 'Once more?' }), get('second')],
    });
    const belay = onTerminal(p);
    await belay.shows('/help', prompt);
    await belay.type('Fetch\r', `Connect to localhost:${port}`, 'Allow?');
    await belay.type('y\r', '│ served', 'Your answer: ');
    await belay.type('Yes\r', 'Allow?');
    await belay.type(ctrlC, 'Stopped.', prompt);
    expect([hits, readdirSync(p.workspace)]).toEqual([['/first'], ['first']]);
    expect(p.log('approval_decided')).toHaveLength(1);
    expect(belay.text()).not.toMatch(/Last command|waiting/);
  },
);

test('with no model, it says what to do', async () => {
  const belay = onTerminal(await project({ env: { LLM_API_KEY: '', LLM_BASE_URL: '', LLM_MODEL: '' } }));
  await belay.shows('Belay needs a model.', 'LLM_API_KEY=');
  expect(await belay.ended).toBe(2);
});
