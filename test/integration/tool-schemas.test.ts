import { expect, test } from 'vitest';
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
