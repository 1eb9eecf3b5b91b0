import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { call, say } from '../support/stand-in/index.ts';

// Belay 0.1.0 wrote these files, in a project whose path has since been replaced by /home/me/shop.
// Users have files like them, so they are never regenerated.
const stored = join(import.meta.dirname, '../fixtures/format-1');
const ids = {
  finished: '24ad498a5f0f2889da41f9f0ad7841e4',
  undone: '744d5c627f209bf90d087ed15304b37e',
  compacted: '85e8ff5a73f3df14b849a4da09469435',
  commandWaiting: '4d3cdfe3d7ca3e56c2e84a844e687d22',
  editWaiting: 'a91f552cbfe65552cac9ec582bf61eff',
  interrupted: '477e0543b382c537d880d800b2f06b39',
  routed: '5f4b832e464e526d5a3c23db415c5d56',
  moved: '8fb67a03c5bc070385402fcbb7b96fec',
};

/** An approval's fingerprint covers the project's path, so it is computed here as 0.1.0 would have for `folder`. */
function fingerprint({ preview }, change, folder: string) {
  const facts =
    preview.kind === 'command'
      ? [{ kind: 'command', command: preview.command, shell: 'bash', cwd: folder }, null]
      : [{ kind: 'write', path: join(folder, preview.path), undoable: true }, change];
  return sha256(JSON.stringify(facts));
}
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const priceChange = {
  path: 'price.txt',
  before: sha256('price=10\n'),
  after: sha256('price=12\n'),
  added: 1,
  removed: 1,
};

/** The stored data folder, as if its project had always been this test's workspace. */
async function upgraded(id: string, options) {
  const started = await project({ files: { 'price.txt': 'price=10\n' }, ...options });
  const { home, workspace } = started;
  cpSync(stored, home, { recursive: true });
  cpSync(join(stored, 'project-mcp.json'), join(workspace, '.mcp.json'));
  for (const entry of readdirSync(home, { recursive: true, withFileTypes: true })) {
    if (!/\.jsonl?$/.test(entry.name)) continue;
    const path = join(entry.parentPath, entry.name);
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll('/home/me/shop', workspace));
  }
  const logFile = join(started.sessionDir(id), 'events.jsonl');
  let log = readFileSync(logFile, 'utf8');
  for (const { data } of started.log('approval_requested', id)) {
    log = log.replace(data.fingerprint, fingerprint(data, priceChange, workspace));
  }
  writeFileSync(logFile, log);
  return {
    ...started,
    async resume(...args: string[]) {
      const { result } = await started.run('--session', id, ...args);
      expect(readFileSync(logFile, 'utf8').startsWith(log)).toBe(true);
      return result;
    },
  };
}

test('every stored session is listed with its name and what it waits for', async () => {
  const sessions = (await (await upgraded(ids.finished, {})).run('--list')).result;
  const listed = Object.entries(ids).map(([name, id]) => {
    const { status, title } = sessions.find(({ session_id }) => session_id === id);
    return [name, status, title];
  });
  expect(listed).toEqual([
    ['finished', 'resting', 'Raise the price to 12'],
    ['undone', 'resting', 'Raise the price and note it'],
    ['compacted', 'resting', 'Raise the price by two'],
    ['commandWaiting', 'approval', 'Make approved.txt'],
    ['editWaiting', 'approval', 'Raise the price, and ask first'],
    ['interrupted', 'review', 'Run the migration'],
    ['routed', 'resting', 'What is the price?'],
    ['moved', 'approval', 'Make a.txt say new'],
  ]);
});

test('a finished session shows its answer, can be undone, and takes a follow-up under its saved rule', async () => {
  const { resume, seen, read } = await upgraded(ids.finished, {
    files: { 'price.txt': 'price=12\n' },
    replies: [call('bash', { command: 'touch built.txt' }), say('Built again.')],
  });
  expect(await resume()).toMatchObject({ status: 'completed', summary: 'The price is 12 now.' });
  await resume('--undo');
  expect(read('price.txt')).toBe('price=10\n');
  expect(await resume('Build again')).toMatchObject({ status: 'completed', summary: 'Built again.' });
  expect(seen()).toMatch(/Never commit[\s\S]*Raise the price to 12[\s\S]*The price is 12 now/);
  expect(read('built.txt')).toBe('');
});

test('an undone session can be redone', async () => {
  const { resume, read } = await upgraded(ids.undone, {});
  expect((await resume('--redo')).status).toBe('completed');
  expect([read('price.txt'), read('notes.txt')]).toEqual(['price=12\n', 'raised\n']);
});

test('a compacted session goes on from its checkpoint', async () => {
  const { resume, seen } = await upgraded(ids.compacted, { replies: [say('In euros.')] });
  expect((await resume('In which currency?')).summary).toBe('In euros.');
  for (const kept of ['Prices are in euros', 'Raise the price by two', 'The price lives in price.txt', 'Raised it.']) {
    expect(seen()).toContain(kept);
  }
});

test.each([
  ['command', ids.commandWaiting, 'approved.txt', ''],
  ['edit', ids.editWaiting, 'price.txt', 'price=12\n'],
])('a %s that waits for approval runs once it is approved', async (_, id, path, content) => {
  const { resume, read } = await upgraded(id, { replies: [say('Done.')] });
  expect((await resume()).status).toBe('needs_input');
  expect(await resume('--approve')).toMatchObject({ status: 'completed', summary: 'Done.' });
  expect(read(path)).toBe(content);
});

test('an interrupted session shows its evidence, and goes on without running the command again', async () => {
  const { resume, seen, workspace } = await upgraded(ids.interrupted, { replies: [say('Checked.')] });
  expect(await resume()).toMatchObject({ status: 'blocked', summary: expect.stringContaining('halfway') });
  expect((await resume('--ack-interrupted', '--note', 'It did finish')).summary).toBe('Checked.');
  expect(seen()).toMatch(/unknown[\s\S]*halfway[\s\S]*It did finish/);
  expect(existsSync(join(workspace, 'runs.txt'))).toBe(false);
});

test('a routed session takes a follow-up', async () => {
  const { resume, seen } = await upgraded(ids.routed, { routes: ['done', 'complete'], replies: [say('Still 10.')] });
  expect((await resume('And now?')).summary).toBe('Still 10.');
  expect(seen()).toMatch(/What is the price\?[\s\S]*It is 10\./);
});

test('a session whose folder has moved keeps its approval, its words, its checkpoint and its undo', async () => {
  const { resume, workspace, seen, read } = await upgraded(ids.moved, {
    files: { 'a.txt': 'new\n' },
    replies: [say('Left it.')],
  });
  expect((await resume('--move', workspace)).summary).toContain('$ touch b.txt');
  expect((await resume('--deny')).summary).toBe('Left it.');
  expect(seen()).toMatch(/Never commit[\s\S]*Make a\.txt say new[\s\S]*Changed it\.[\s\S]*Now add b\.txt/);
  await resume('--undo');
  expect([read('a.txt'), readdirSync(workspace).sort()]).toEqual(['old\n', ['.mcp.json', 'a.txt']]);
});

test('the stored MCP servers, their switches and the trust in the project are as they were', async () => {
  const { stdout } = await (await upgraded(ids.finished, {})).start('mcp', 'list').ended;
  expect(stdout.trim().split('\n')).toEqual([
    'docs (off): https://example.com/mcp',
    'notes (off): node notes.js',
    'stock (workspace, off): node stock.js',
  ]);
});
