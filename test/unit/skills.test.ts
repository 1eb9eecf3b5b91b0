import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { describeSkills, findSkills } from '#core/skills/skills.ts';
import { skillTool } from '#core/tools/skill.ts';
import { scratch } from '../support/scratch.ts';
import { toolBench } from '../support/tool-context.ts';

const skill = (name: string, description = `About ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n# Steps\nDo ${name}.\n`;

function useUserFolder(folder: string) {
  vi.stubEnv('HOME', folder).stubEnv('USERPROFILE', folder);
}
beforeEach(() => useUserFolder(scratch()));
afterEach(() => vi.unstubAllEnvs());

describe('finding', () => {
  test("skills come from the usual folders, and the workspace's wins a shared name", () => {
    useUserFolder(
      scratch({ '.claude/skills/a/SKILL.md': skill('a'), '.agents/skills/b/SKILL.md': skill('b', 'Mine.') }),
    );
    const workspace = scratch({
      '.agents/skills/b/SKILL.md': skill('b', 'Theirs.'),
      '.claude/skills/c/SKILL.md': skill('c'),
      '.claude/skills/empty/notes.md': '',
      '.claude/skills/README.md': '',
      '.cursor': 'a file, not a folder',
    });
    const found = findSkills(workspace, scratch({ 'skills/d/SKILL.md': skill('d') }));
    expect(found.map(({ name, description }) => `${name} ${description}`)).toEqual([
      'a About a.',
      'b Theirs.',
      'c About c.',
      'd About d.',
    ]);
  });

  test.each([
    ['a BOM and CRLF', `\uFEFF${skill('ship', 'Ship it: fast').replaceAll('\n', '\r\n')}`],
    ['double quotes', skill('"ship"', '"Ship it: fast" # why')],
    ['single quotes', skill("'ship'", "'Ship it: fast'")],
    ['a folded block', skill('ship', '>-\n  Ship it:\n\n  fast\nmetadata:\n  name: other')],
    ['a continued line', skill('ship', 'Ship it:\n  fast')],
    ['no front matter', '# Title\n\nShip it: fast\n\n---\nname: other\n---\n'],
  ])('a file with %s reads like a plain one', (_kind, text) => {
    const workspace = scratch({ '.agents/skills/ship/SKILL.md': text });
    expect(findSkills(workspace, scratch())).toEqual([
      { name: 'ship', description: 'Ship it: fast', folder: join(workspace, '.agents/skills/ship') },
    ]);
  });

  test("the user's links are followed, and a workspace's do not lead out of it", () => {
    const elsewhere = scratch({ 'SKILL.md': skill('linked') });
    const [workspace, home] = [scratch({ '.agents/skills/file/x': '' }), scratch()];
    symlinkSync(elsewhere, join(workspace, '.agents/skills/folder'));
    symlinkSync(join(elsewhere, 'SKILL.md'), join(workspace, '.agents/skills/file/SKILL.md'));
    expect(findSkills(workspace, home)).toEqual([]);
    mkdirSync(join(home, 'skills'));
    symlinkSync(elsewhere, join(home, 'skills/linked'));
    expect(findSkills(workspace, home)).toMatchObject([{ name: 'linked', folder: elsewhere }]);
  });
});

test('the prompt holds nothing without skills, and stays bounded with many', () => {
  const skills = (amount: number) =>
    Array.from({ length: amount }, (_, n) => ({ name: `skill-${n}`, description: 'word '.repeat(200), folder: '' }));
  expect(describeSkills([])).toBe('');
  expect(describeSkills(skills(30))).toMatch(/\/name.*- skill-29: word/s);
  for (const amount of [1, 30, 300, 3000]) expect(Buffer.byteLength(describeSkills(skills(amount)))).toBeLessThan(4200);
});

describe('the skill tool', () => {
  function setUp() {
    const workspace = scratch({
      'private.txt': 'outside',
      '.agents/skills/ship/SKILL.md': `\uFEFF${skill('ship').replaceAll('\n', '\r\n')}`,
      '.agents/skills/ship/docs/steps.md': 'step one',
      '.agents/skills/ship/docs/long.md': 'line\n'.repeat(20_000),
      '.agents/skills/ship/logo.png': new Uint8Array([137, 0, 0]),
      '.agents/skills/ship/.env': 'TOKEN=outside',
    });
    const folder = join(workspace, '.agents/skills/ship');
    symlinkSync(workspace, join(folder, 'up'));
    symlinkSync(join(folder, '.env'), join(folder, 'settings.txt'));
    const { call, context } = toolBench(workspace);
    const tool = skillTool(() => findSkills(workspace, scratch()));
    return { workspace, context, load: (name: string, file?: string) => call(tool, { name, file }) };
  }

  test('it gives the instructions and names the other files, which load one at a time', async () => {
    const { load } = setUp();
    expect((await load('/ship')).text).toMatch(/^# Steps\nDo ship\.\n\n\[Also in .*ship: docs\/, logo\.png/);
    expect((await load('ship', 'docs')).text).toBe('long.md\nsteps.md');
    expect(await load('ship', 'docs/steps.md')).toEqual({ status: 'ok', text: 'step one' });
  });

  test('a long file is bounded, and saved whole', async () => {
    const { load, context } = setUp();
    const { text, full_output } = await load('ship', 'docs/long.md');
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(context.resultBytes);
    expect(context.folder.readArtifact(full_output ?? '')).toHaveLength(100_000);
  });

  test.each([
    ['../../../private.txt', 'outside the skill'],
    ['up/private.txt', 'outside the skill'],
    ['.env', 'secrets'],
    ['settings.txt', 'secrets'],
    ['logo.png', 'not a small text file'],
    ['gone.md', 'It has: SKILL.md'],
    ['a\0b', 'file'],
  ])('%j is refused', async (file, reason) => {
    expect(await setUp().load('ship', file)).toEqual({ status: 'error', text: expect.stringContaining(reason) });
  });

  test('an unknown name gets the closest ones, and with no skills the router is not offered the tool', async () => {
    expect((await setUp().load('shipping')).text).toContain('The closest are: ship');
    expect(skillTool(() => []).usable?.()).toBe(false);
  });
});
