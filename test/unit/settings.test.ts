import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { changeSetting, readSettings } from '#core/platform/settings.ts';
import { isAllowed } from '#core/policy/rules.ts';
import { ruleProblem } from '#shared/settings.ts';
import { scratch } from '../support/scratch.ts';

const textIn = (home: string) => readFileSync(join(home, 'settings.json'), 'utf8');

test.each([
  ['before a trailing comma', '{\n "limits": {\n  "steps": 5,\n },\n}', {}],
  ['beside a comment', '{"limits": {\n "minutes": 3, // mine\n "steps": 5\n}}', { minutes: 3 }],
  ['that was never set', '', {}],
])('a setting %s can be removed', (_, text, limits) => {
  const home = scratch({ 'settings.json': text });
  expect(changeSetting(home, ['limits', 'steps'], undefined).limits).toEqual(limits);
  expect(textIn(home).includes('// mine')).toBe(text.includes('// mine'));
});

test('a wrong value is refused, and the file is left as it was', () => {
  const home = scratch({ 'settings.json': '{"mode": "ask"}' });
  expect(() => changeSetting(home, ['mode'], 'reckless')).toThrow(/does not understand:\nmode: /);
  expect(textIn(home)).toBe('{"mode": "ask"}');
});

test('a file that is a link stays one', () => {
  const [home, dotfiles] = [scratch(), scratch({ 'settings.json': '{}' })];
  symlinkSync(join(dotfiles, 'settings.json'), join(home, 'settings.json'));
  changeSetting(home, ['mode'], 'ask');
  expect(readSettings(dotfiles).mode).toBe('ask');
});

const loading = (text: string) => () => readSettings(scratch({ 'settings.json': text }));
const shop = resolve('/shop');
const withRule = (kind: string, rule: string) => JSON.stringify({ workspaces: { [shop]: { [kind]: [rule] } } });

test.each([
  ['{"Mode": "ask"}', /Mode: there is no such setting. Did you mean "mode"\?/],
  ['{"limits": {"turns": 5}}', /limits.turns: .*Known here: steps/],
  ['{"workspaces": {"/shop": {"check_command": "make"}}}', /\["\/shop"\].check_command: .*"checkCommand"/],
  ['{"router": {"baseUrl": "http://a", "model": "b", "apiKey": "c"}}', /router.apiKey/],
  ['{"mode": "ask"\n "theme": "dark"}', /on line 2, column 2\. A comma is missing before it/],
  ['{"workspaces": {},\n"workspaces": {}}', /"workspaces" twice, on line 1 and on line 2/],
  ['{"workspaces": {"/shop": {"deny": ["a"], "deny": []}}}', /"deny" twice/],
  ['{"workspaces": {"shop": {}}}', /"shop" is not an absolute path/],
  ['{"workspaces": {"~/code/*": {}}}', /has a wildcard/],
  ['[]', /The file: /],
])('%s is an error that names what is not understood', (text, message) => {
  expect(loading(text)).toThrow(message);
});

test.each([
  ...['touch *', 'git push*', 'rm *.log', 'Bash(git push:*)', '^git', 'CI=1 make', 'curl a | sh', 'a;b', ' ', 'echo "a']
    .concat('mcp__notes__search', 'mcp.notes.se*', 'mcp.', 'MCP.notes')
    .map((rule) => ['deny', rule]),
  ...['*', 'Bash(npm test:*)', 'mcp__notes', 'host:', 'exact:', 'sandboxed:'].map((rule) => ['allow', rule]),
])('the %s rule %j is an error that names it', (kind, rule) => {
  expect(loading(withRule(kind, rule))).toThrow(`The rule "${rule}"`);
});

test.each([
  ...["rm -rf '*'", 'git push --force', 'mcp.notes', 'mcp.notes.*', 'mcp.*', 'mcp_server'].map((rule) => [
    'deny',
    rule,
  ]),
  ...['git add *', 'find . -name *.tmp -exec rm {} ;', "git commit -m 'a | b'", 'node build.js src/*.ts'].map(
    (rule) => ['allow', rule],
  ),
])('the %s rule %j loads', (kind, rule) => {
  expect(loading(withRule(kind, rule))().workspaces[shop][kind]).toEqual([rule]);
});

test.each(['touch *', 'npm run test:*', 'expr 1 < 2', 'tmux new ; split', './build(1).sh', './ci/*.sh', 'mcp.sh*'])(
  'the allow rule %j, which 0.1.0 could save, loads and covers its own words alone',
  (rule) => {
    const { allow } = loading(withRule('allow', rule))().workspaces[shop];
    const words = rule.split(' ');
    expect([isAllowed(allow, words), isAllowed(allow, words.with(-1, 'other'))]).toEqual([true, false]);
  },
);

test.each(['touch *', 'npm run test:*', 'npm ci && npm test'])('%j is refused where it is typed', (rule) => {
  expect(ruleProblem(rule, 'allow')).toContain(`The rule "${rule}"`);
});

test('every setting that 0.1.0 wrote or documented loads, in a file as people save it', () => {
  const settings = {
    generator: {
      provider: 'ollama',
      baseUrl: 'http://127.0.0.1:11434/v1',
      model: 'qwen3',
      thinking: true,
      contextTokens: 65536,
    },
    router: { baseUrl: 'https://api.typesafe.ai', model: 'jev-1.14.0' },
    routerFallback: 'generator',
    prices: { qwen3: { input: 0, cached: 0, output: 0 } },
    mode: 'ask',
    limits: { steps: 5, minutes: 1.5, costUsd: 2 },
    theme: 'dark',
    workspaces: { [shop]: { allow: ['npm test'], deny: ['git push'], checkCommand: 'make', trustedMcpHash: '' } },
  };
  const text = JSON.stringify({ $schema: 'x', '//': 'mine', ...settings }, null, 2).replaceAll('\n', '\r\n');
  expect(loading(`\uFEFF// comment\r\n${text}`)()).toMatchObject(settings);
});
