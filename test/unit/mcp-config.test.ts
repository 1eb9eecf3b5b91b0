// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files write their variables this way.
import { lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readConfig } from '#core/mcp/config.ts';
import { addServers, inputsOf, removeServer, switchServer } from '#core/mcp/config-edits.ts';
import { type Launch, parseEntry } from '#core/mcp/entry.ts';
import { describeLaunch, resolveLaunch } from '#core/mcp/launch.ts';
import { scratch } from '../support/scratch.ts';

const homeWith = (text: string) => scratch({ 'mcp.json': text });
const entriesIn = (home: string) => readConfig(home, undefined).user.entries;
const textIn = (home: string) => readFileSync(join(home, 'mcp.json'), 'utf8');
const launchOf = (raw: object) => parseEntry('x', raw).launch as Launch;
const notes = { command: 'node', args: ['notes.js'], env: { MODE: 'fast' } };
const url = 'http://127.0.0.1:7000/mcp';

describe('spellings', () => {
  test.each([
    { mcpServers: { notes } },
    { servers: { notes: { type: 'stdio', ...notes } }, inputs: [] },
    { mcp: { servers: { notes } }, 'editor.fontSize': 12 },
    { mcp: { notes: { type: 'local', command: ['node', 'notes.js'], environment: notes.env, enabled: true } } },
    { mcpServers: { notes: { transport: 'stdio', ...notes, cwd: null } } },
    { context_servers: { notes } },
    { notes },
  ])('%j is the same server, in a file or pasted, with a BOM, CRLF and comments', (config) => {
    const text = `\uFEFF// mine\n${JSON.stringify(config, null, 2).replace(/\n}$/, ', /* end */\n}')}\n`.replaceAll(
      '\n',
      '\r\n',
    );
    const pastedInto = scratch();
    addServers(pastedInto, { text });
    for (const home of [homeWith(text), pastedInto]) {
      expect(entriesIn(home)).toMatchObject([
        { name: 'notes', enabled: true, notes: [], launch: { transport: 'stdio', ...notes } },
      ]);
    }
  });

  test.each([
    [{ url }, 'http'],
    [{ serverUrl: url }, 'http'],
    [{ httpUrl: url }, 'http'],
    ...['http', 'streamableHttp', 'streamable-http', 'streamable_http', 'remote'].map((type) => [
      { type, url },
      'http',
    ]),
    [{ transport: 'SSE', url }, 'sse'],
  ] as [object, string][])('%j connects over %s', (raw, transport) => {
    expect(launchOf(raw)).toEqual({ transport, url, headers: {} });
  });

  test.each([{ disabled: true }, { enabled: false }])('%j is off, even when the rest is invalid', (off) => {
    expect([parseEntry('x', { ...notes, ...off }).enabled, parseEntry('x', off).enabled]).toEqual([false, false]);
  });

  test('ignored fields are pointed out', () => {
    expect(parseEntry('x', { ...notes, autoApprove: ['all'], headers: {} }).notes).toEqual([
      'Belay ignores "autoApprove", "headers".',
    ]);
  });

  test('a timeout is in seconds or in milliseconds', () => {
    expect(['60', 60_000].map((timeout) => parseEntry('x', { ...notes, timeout }).timeoutMs)).toEqual([60_000, 60_000]);
  });

  test.each([
    ['node notes.js', '"command"'],
    [{ command: '' }, '"command" must name'],
    [{ type: 'sse', ...notes }, '"url" must be'],
    [{ type: 'ws', url }, 'stdio, http and sse'],
    [{ ...notes, env: { A: {} } }, '"env.A" must be text'],
    [{ ...notes, disabled: 'yes' }, '"disabled" must be true or false'],
  ])('%j is invalid, and says why', (raw, reason) => {
    const { launch, error } = parseEntry('x', raw);
    expect([launch, error]).toEqual([undefined, expect.stringContaining(reason)]);
  });
});

describe('variables', () => {
  const place = { folder: scratch(), workspace: scratch() };
  const resolved = (raw: object) => resolveLaunch(launchOf(raw), place, { A: '$&${B}', EMPTY: '', API_KEY: 'k' });

  test("each client's forms are filled in, once", () => {
    const args = [
      '${A}',
      '${env:A}',
      '{env:A}',
      '${NONE:-x}',
      '${EMPTY:-y}',
      '${EMPTY}',
      '${input:api-key}',
      '${workspaceFolder}${/}a',
      '${userHome}',
      '~/b',
      '$A',
      '{"a":1}',
    ];
    expect(resolved({ command: 'x', args })).toMatchObject({
      args: [
        '$&${B}',
        '$&${B}',
        '$&${B}',
        'x',
        'y',
        '',
        'k',
        join(place.workspace, 'a'),
        homedir(),
        `${homedir()}/b`,
        '$A',
        '{"a":1}',
      ],
    });
  });

  test('a server starts beside its file, or in the workspace when it is given a dot', () => {
    expect([resolved({ command: 'x' }), resolved({ command: 'x', args: ['.'] })]).toMatchObject([
      { cwd: place.folder },
      { cwd: place.workspace },
    ]);
  });

  test.each([
    [{ url: '${NONE}' }, 'NONE has no value'],
    [{ command: 'x', args: ['${input:db-url}'] }, 'set DB_URL'],
    [{ command: 'x', envFile: 'gone.env' }, 'gone.env, does not exist'],
    [{ command: 'x', cwd: 'gone' }, 'gone, does not exist'],
    [{ url: 'localhost:7000' }, 'http://'],
  ])('%j is refused with its cause', (raw, cause) => {
    expect(() => resolved(raw)).toThrow(cause);
  });
});

test('what is shown of an entry holds no secret, however short', () => {
  const local = {
    command: 'x',
    args: ['--token', 's3', '--api-key=s3', 'db://me:s3@db', 'Authorization: Bearer s3'],
    env: { PASSWORD: 's3', KEY: '${A:-s3}' },
  };
  const remote = { url: `${url}?token=s3&page=1`, headers: { 'X-API-Key': 's3' } };
  const shown = JSON.stringify([local, remote].map((raw) => describeLaunch(launchOf(raw))));
  expect(shown).not.toContain('s3');
  expect(shown).toContain('page=1');
});

test('shell code is shown even where a secret would stand', () => {
  expect(describeLaunch(launchOf({ command: 'sh', args: ['-c', 'key=$(./run)'] })).target).toBe('sh -c key=$(./run)');
});

describe('editing', () => {
  test('comments, line endings and the spelling in use outlast every edit', () => {
    const home = homeWith(
      '\uFEFF{\r\n  // first\r\n  "servers": {\r\n    // about a\r\n    "a": {"command": "a", "enabled": true}, // after a\r\n    "b": {"command": "b"},\r\n    // about c\r\n    "c": {"command": "c"},\r\n  }\r\n}\r\n',
    );
    addServers(home, { text: JSON.stringify(notes), name: 'notes' });
    switchServer(home, { name: 'a', enabled: false });
    switchServer(home, { name: 'notes', tool: 'erase', enabled: false });
    removeServer(home, 'b');
    expect(entriesIn(home)).toMatchObject([
      { name: 'a', enabled: false },
      { name: 'c' },
      { name: 'notes', disabledTools: ['erase'] },
    ]);
    expect(textIn(home).match(/\/\/ [\w ]+/g)).toEqual(['// first', '// about a', '// after a', '// about c']);
    expect(textIn(home)).not.toMatch(/[^\r]\n|mcpServers|"disabled"/);
  });

  test.each([
    '{"mcpServers": {"a": {"command": "a"},}}',
    '{"mcpServers": {"a": {"command": "a"} /* , */ }}',
    '{"a": {"command": "a"}}',
  ])('the only server of %s can be removed', (text) => {
    const home = homeWith(text);
    removeServer(home, 'a');
    expect(readConfig(home, undefined).user).toEqual({ path: join(home, 'mcp.json'), entries: [] });
  });

  test.each(['{"mcpServers": {\n"a": {"command": }', '{"mcpServers": []}', '[1]'])(
    '%j is reported and never reset',
    (text) => {
      const home = homeWith(text);
      expect(readConfig(home, undefined).user.error).toContain('mcp.json');
      expect(() => addServers(home, { text: JSON.stringify({ notes }) })).toThrow('mcp.json');
      expect(textIn(home)).toBe(text);
    },
  );

  test('a name that is taken is refused, and nothing of that paste is saved', () => {
    const home = homeWith(JSON.stringify({ mcpServers: { notes } }));
    expect(() => addServers(home, { text: JSON.stringify({ other: notes, notes: { url } }) })).toThrow('already');
    expect(entriesIn(home)).toMatchObject([{ launch: notes }]);
  });

  test('a fragment in a code fence is understood, and the file is private', () => {
    const home = scratch();
    expect(addServers(home, { text: `\`\`\`json\n"notes": ${JSON.stringify(notes)},\n\`\`\`` })).toEqual(['notes']);
    expect(statSync(join(home, 'mcp.json')).mode & 0o777).toBe(0o600);
  });

  test('a command line or an address stands for an entry', () => {
    const home = scratch();
    expect(() => addServers(home, { text: url })).toThrow('needs a name');
    addServers(home, { name: 'a', text: url });
    addServers(home, { name: 'b', text: `KEY='a=b c' "C:\\My Tools\\x.exe" -y \\\n --dir="d e" it's` });
    expect(entriesIn(home).map(({ launch }) => launch)).toMatchObject([
      { url },
      { command: 'C:\\My Tools\\x.exe', args: ['-y', '--dir=d e', "it's"], env: { KEY: 'a=b c' } },
    ]);
  });

  test('plain JSON is plain JSON again after a removal', () => {
    const home = homeWith(JSON.stringify({ mcpServers: { a: notes, b: notes, c: notes } }, null, 2));
    for (const name of ['a', 'c']) removeServer(home, name);
    expect(textIn(home)).toBe(JSON.stringify({ mcpServers: { b: notes } }, null, 2));
  });

  test('a linked file stays a link', () => {
    const [dotfiles, home] = [homeWith('{}'), scratch()];
    symlinkSync(join(dotfiles, 'mcp.json'), join(home, 'mcp.json'));
    addServers(home, { text: JSON.stringify({ notes }) });
    expect([lstatSync(join(home, 'mcp.json')).isSymbolicLink(), entriesIn(dotfiles).length]).toEqual([true, 1]);
  });

  test("VS Code's inputs are asked for, or take their default", () => {
    const inputs = [
      { id: 'token', description: 'Your token' },
      { id: 'region', default: 'eu' },
    ];
    const text = JSON.stringify({
      inputs,
      servers: { docs: { url, headers: { A: 'Bearer ${input:token}', B: '${input:region}' } } },
    });
    expect(inputsOf(text)).toEqual([{ id: 'token', description: 'Your token' }]);
    const home = scratch();
    addServers(home, { text, inputs: { token: 'a"$&' } });
    expect(entriesIn(home)[0]?.launch).toMatchObject({ headers: { A: 'Bearer a"$&', B: 'eu' } });
  });
});
