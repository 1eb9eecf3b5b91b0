import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { everythingServer } from '../support/mcp.ts';
import { project } from '../support/project.ts';
import { call, say } from '../support/stand-in/index.ts';

test("a limit on a text's length holds, but stays out of the schemas, where it breaks llama.cpp's grammar", async () => {
  const session = await project({ replies: [call('glob', { pattern: 'a'.repeat(1001) }), say('Too long.')] });
  await session.ask('Find it.');
  const { tools } = session.standIn.requests[0].body;
  expect(JSON.stringify(tools)).toContain('"pattern"');
  expect(JSON.stringify(tools)).not.toContain('maxLength');
  expect(session.seen()).toMatch(/pattern: .*1000/);
});

test('the first prompt stays under 10 KB with every tool listed', async () => {
  const f = await project({
    env: { BELAY_SANDBOX: '' },
    files: { '.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Publish a version.\n---\nTag it.' },
    replies: [say('A plan.')],
  });
  writeFileSync(join(f.home, 'mcp.json'), JSON.stringify({ mcpServers: { everything: everythingServer } }));
  // Having a browser lists the tool. No page is opened.
  const core = openCore({ home: f.home, env: f.env, browser: {} });
  onTestFinished(() => core.close());
  const api = core.connect(() => {});
  const { id } = await api.call('session.start', { workspace: f.workspace, text: 'Add a flag.', planning: true });
  await api.call('session.untilNeeded', { id });
  const [{ body, raw }] = f.standIn.requests;
  expect(
    body.tools
      .map((tool) => tool.function.name)
      .sort()
      .join(' '),
  ).toBe(
    'bash browser edit explore fetch glob grep mcp_call mcp_search note plan process question read recall skill write',
  );
  expect(Buffer.byteLength(raw)).toBeLessThan(10_000);
});
