import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { frontEnd } from '../support/front-end.ts';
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
  const f = await frontEnd({
    env: { BELAY_SANDBOX: '' },
    files: { '.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Publish a version.\n---\nTag it.' },
    replies: [say('A plan.')],
  });
  writeFileSync(join(f.home, 'mcp.json'), JSON.stringify({ mcpServers: { everything: everythingServer } }));
  await f.outcome(await f.begin('Add a flag.', { mode: 'edit', planning: true }));
  const [{ body, raw }] = f.standIn.requests;
  expect(body.tools.map((tool) => tool.function.name).join(' ')).toBe(
    'read grep glob edit write bash process explore fetch recall note question plan skill mcp_search mcp_call',
  );
  expect(Buffer.byteLength(raw)).toBeLessThan(10_000);
});
