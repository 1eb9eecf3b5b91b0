import {
  chmodSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { deleteSession, forkSession, retirePin } from '#core/api/session/manage.ts';
import { review } from '#core/api/session/review.ts';
import { resume } from '#core/api/session/work.ts';
import { commandEvidence } from '#core/shell/command-record.ts';
import { project } from '../support/project.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

const bash = (command: string, more = {}) => call('bash', { command, ...more });
/** Root reads everything until it gives up that right. */
const asOrdinaryUser = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];

describe('a workspace', () => {
  test('that is renamed mid-run is not made again, and the run goes on at its new place', async () => {
    const write = call('write', { path: 'src/new.txt', file_text: 'new' });
    const p = await project({
      files: { 'shop/a.txt': '' },
      replies: (_, index) => {
        if (index === 0) renameSync(join(p.workspace, 'shop'), join(p.workspace, 'shop-v2'));
        return index < 2 ? write : say('Done.');
      },
    });
    const { result, stderr } = await p.run('--workspace', 'shop', 'go');
    expect([result.error, readdirSync(p.workspace)]).toEqual(['WorkspaceMissing', ['shop-v2']]);
    expect(stderr).toContain('--move PATH');
    expect((await p.resume('--move', 'shop-v2')).result.status).toBe('completed');
    expect(p.read('shop-v2/src/new.txt')).toBe('new');
  });

  test('that is replaced by another folder of its name gets the next command', async () => {
    const p = await project({ replies: [bash('cd .'), say('One.'), bash('touch made'), say('Two.')] });
    await p.ask('first');
    renameSync(p.workspace, `${p.workspace}.old`);
    mkdirSync(p.workspace);
    await p.ask('second');
    expect([readdirSync(p.workspace), readdirSync(`${p.workspace}.old`)]).toEqual([['made'], []]);
  });

  test('that was deleted under the terminal is named as the cause', async () => {
    const p = await project();
    const inDeletedFolder = ['sh', '-c', 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', 'sh'];
    const { result } = await p.startUnder(inDeletedFolder, '--json', 'go').ended;
    expect(result).toMatchObject({ error: 'WorkspaceMissing', summary: expect.stringContaining('deleted') });
  });

  test('with names in other scripts is listed legibly, though no locale is set', async () => {
    const p = await project({ files: { 'é日本.txt': '' }, replies: [bash('ls'), say('Done.')] });
    await p.run('go');
    expect(p.log('tool_finished')[0].data.text).toContain('é日本.txt');
  });
});

test.each([
  ['Notepad', (text: string) => Buffer.from(`\ufeff${text}`)],
  ['Windows PowerShell', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')],
])('settings, MCP config, instructions and skills work as %s saves them', async (_, save) => {
  const files = {
    'AGENTS.md': save('Écris en français.\r\n'),
    '.agents/skills/ship/SKILL.md': save('---\r\nname: ship\r\ndescription: Déployer\r\n---\r\nSteps\r\n'),
  };
  const p = await project({ files, replies: [bash('touch made'), say('Done.')] });
  writeFileSync(join(p.home, 'settings.json'), save('{\r\n  "mode": "full", // mine\r\n}\r\n'));
  writeFileSync(join(p.home, 'mcp.json'), save('{"mcpServers": {"wiki": {"command": "wiki"}}}\r\n'));
  expect((await p.run('--no-mcp', 'go')).result.status).toBe('completed');
  expect(p.seen()).toContain('Écris en français.\n');
  expect(p.seen()).toContain('- ship: Déployer');
  expect((await p.start('mcp', 'list').ended).stdout).toBe('wiki: wiki');
});

test('a command that outlives its run is not taken for an interrupted one by another process', async () => {
  const p = await project({ replies: [bash('read -p "Name? "'), say('It waits.'), say('Next.')] });
  await p.ask('go');
  expect((await p.resume('--ack-interrupted', 'next')).result.error).toBe('SessionLocked');
  expect((await p.run('--list')).result).toMatchObject([{ status: 'working' }]);
  await p.belay.session(p.id).stop();
  expect((await p.resume('next')).result.summary).toBe('Next.');
});

test('a session can be deleted while a command of its own still runs', async () => {
  const p = await project({ replies: [bash('read -p "Name? "'), say('It waits.')] });
  await p.ask('go');
  await deleteSession(p.belay, p.id);
  expect(readdirSync(join(p.home, 'sessions'))).toEqual([]);
});

test('a session that there is no room to begin leaves no empty one behind', async () => {
  const p = await project();
  const { result } = await p.startUnder(['sh', '-c', 'ulimit -f 0; exec "$@"', 'sh'], '--json', 'go').ended;
  expect(result.error).toBe('Storage');
  expect(readdirSync(join(p.home, 'sessions'))).toEqual([]);
});

test('a skill, a command or an instruction file that cannot be read is reported', async () => {
  const files = {
    '.claude/skills/ship/SKILL.md': 'Ship.',
    '.claude/commands/fix.md': 'Fix.',
    'own/CLAUDE.md': 'Mine.',
  };
  const p = await project({ files, settings: { personal: { claude: true } }, replies: [say('No.')] });
  p.env.CLAUDE_CONFIG_DIR = join(p.workspace, 'own');
  for (const path of ['.claude/skills/ship/SKILL.md', '.claude/commands/fix.md', 'own']) {
    chmodSync(join(p.workspace, path), 0);
    onTestFinished(() => chmodSync(join(p.workspace, path), 0o700));
  }
  const { stderr } = await p.startUnder(asOrdinaryUser, '/fix').ended;
  for (const text of [stderr, p.seen()]) {
    expect(text).toMatch(/CLAUDE.md was not loaded: .*ship was not loaded: .*fix.md cannot be read: /s);
  }
});

test('a session that cannot be read is listed as damaged, and hides no other', async () => {
  const p = await project({ replies: [say('One.'), say('Two.')] });
  const { session_dir } = (await p.run('first')).result;
  await p.run('second');
  chmodSync(session_dir, 0);
  onTestFinished(() => chmodSync(session_dir, 0o700));
  const { result } = await p.startUnder(asOrdinaryUser, '--json', '--list').ended;
  expect(result.map(({ status }) => status).sort()).toEqual(['damaged', 'resting']);
});

test('a session goes on after a power cut has emptied its artifacts and its checkpoint', async () => {
  const p = await project({ replies: [bash('echo hi'), say('One.'), say('Two.')] });
  await p.run('--mode', 'full', 'my first words');
  await p.resume('--compact');
  const lost = globSync(['artifacts/*', 'context-*.json', 'state.json'], { cwd: p.sessionDir() });
  for (const name of lost) writeFileSync(join(p.sessionDir(), name), '');
  expect((await p.resume('next')).result.summary).toBe('Two.');
  expect(p.seen()).toContain('my first words');
  expect(p.standIn.requests.at(-1).body.tools).toEqual(p.standIn.requests[0].body.tools);
});

test('a message for a session that awaits review is said not to have been sent', async () => {
  const p = await project({ replies: [bash('read -p "Name? "'), say('It waits.')] });
  await p.run('--mode', 'full', 'go');
  expect((await p.resume('next')).stderr).toContain('Your message was not sent');
});

describe('a mistake in a file is explained', () => {
  test('for a folder in its place', async () => {
    const p = await project({ files: { 'notes/a.txt': '' } });
    expect((await p.run('--attach', 'notes', 'go')).result.summary).toBe('notes is a folder, and a file is needed.');
  });

  test('for an attachment too large even to load', async () => {
    const p = await project({ files: { 'big.log': '' } });
    truncateSync(join(p.workspace, 'big.log'), 3e9);
    expect((await p.run('--attach', 'big.log', 'go')).result.summary).toContain('the limit is 20 MB');
  });

  test('for a log that lost its first line, which still knows its folder', async () => {
    const p = await project({ replies: [say('One.'), say('Two.')] });
    await p.run('first');
    const log = join(p.sessionDir(), 'events.jsonl');
    writeFileSync(log, readFileSync(log, 'utf8').replace(/.*/, 'damage'));
    expect((await p.resume('--repair', 'next')).result.summary).toBe('Two.');
  });

  test('for a Windows path pasted into JSON', async () => {
    const p = await project();
    writeFileSync(join(p.home, 'mcp.json'), String.raw`{"mcpServers": {"a": {"command": "C:\Program Files\a.exe"}}}`);
    expect((await p.start('mcp', 'list').ended).stdout).toContain(
      'line 1, column 34. A backslash begins no valid escape. Write each backslash twice.',
    );
  });
});

test('the only request cannot be retired under a run, and once retired is not gone on with', async () => {
  const p = await project({ replies: [hang()] });
  await p.begin('go');
  const [{ seq }] = p.log('user');
  await expect(retirePin(p.belay, p.id, seq)).rejects.toThrow('Stop it');
  await p.belay.session(p.id).stop();
  await retirePin(p.belay, p.id, seq);
  await expect(resume(p.belay, p.id)).rejects.toThrow('no unfinished request');
});

test('a fork from while a command ran has nothing to review once that command has ended', async () => {
  const p = await project({
    replies: [bash('read -p "Name? "'), say('It waits.'), bash('Ada', { is_input: true }), say('Done.')],
  });
  await p.ask('first');
  await p.ask('second');
  const fork = await forkSession(p.belay, p.id, p.log('user')[1].seq);
  expect(await review(p.belay, fork)).toEqual([]);
  expect(p.log('command_ended', fork)).toMatchObject([{ data: { exit_code: 0 } }]);
});

test('the idle shell is not counted among the processes that an ended command left', async () => {
  const p = await project({ replies: [bash('true'), say('Done.')] });
  await p.ask('go');
  const evidence = await commandEvidence(p.belay.store.folder(p.id), p.log('tool_started')[0].data.call_id);
  expect(evidence).toMatchObject({ exitCode: 0, survivors: [] });
});
