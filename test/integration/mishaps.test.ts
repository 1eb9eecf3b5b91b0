import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { forkSession, retirePin } from '#core/service/manage.ts';
import { review } from '#core/service/recover.ts';
import { resume } from '#core/service/work.ts';
import { commandEvidence } from '#core/session/command-record.ts';
import { project } from '../support/project.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

const bash = (command: string, more = {}) => call('bash', { command, ...more });

describe('a workspace', () => {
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

describe('a mistake in a file is explained', () => {
  test('for a folder in its place', async () => {
    const p = await project({ files: { 'notes/a.txt': '' } });
    expect((await p.run('--attach', 'notes', 'go')).result.summary).toBe('notes is a folder, and a file is needed.');
  });

  test('for a Windows path pasted into JSON', async () => {
    const p = await project();
    writeFileSync(join(p.home, 'mcp.json'), String.raw`{"mcpServers": {"a": {"command": "C:\Program Files\a.exe"}}}`);
    expect((await p.start('mcp', 'list').ended).stdout).toContain('line 1. Write each backslash twice.');
  });
});

test('the only request cannot be retired under a run, and once retired is not gone on with', async () => {
  const p = await project({ replies: [hang()] });
  await p.begin('go');
  const [{ seq }] = p.log('user');
  await expect(retirePin(p.belay, p.id, seq)).rejects.toThrow('Stop it');
  await p.belay.stop(p.id);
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
