import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { cutOff, say } from '../support/stand-in/index.ts';

// Replies of SmolLM3-3B, shortened.

const actedOut = `**Step 1: Check the current workspace and upload timeout**

\`\`\`xml
<tools>
{"name": "read", "arguments": {"path": "/work/project", "view_range": [1, 100]}}
</tools>
\`\`\`

**Step 2: Set upload timeout**

\`\`\`xml
<tools>
{"name": "bash", "arguments": {"command": "export UPLOAD_TIMEOUT=120", "is_input": false}}
</tools>
\`\`\`

Now the workspace is set with the upload timeout of 2 minutes.`;
const callThenAnswer = `{"name": "grep", "arguments": {"pattern": "status code: 429", "context": {"first": 1, "last": 1}}}

The HTTP status code that tells a client it has sent too many requests is 429.`;

test.each([
  ['a run acted out in code blocks', say(actedOut), 'a tool call as text'],
  ['a call as text before the answer', say(callThenAnswer), 'a tool call as text'],
  ['prose that reaches the output limit', cutOff(say("I'll read the `index.js` file to")), 'Be brief'],
])('%s is not the answer, and the model is told why', async (_, reply, advice) => {
  const session = await project({ replies: [reply, say('Done.')] });
  expect(await session.ask('Work.')).toMatchObject({ status: 'completed', summary: 'Done.' });
  expect(session.seen()).toContain(advice);
});
