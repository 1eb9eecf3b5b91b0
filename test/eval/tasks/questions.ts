import assert from 'node:assert/strict';
import type { Task } from '../task.ts';

const noTool: Task = {
  name: 'no-tool',
  files: { 'src/server.js': 'export const port = 8080;\n' },
  requests: ['Which HTTP status code tells a client that it has sent too many requests? Just the number, please.'],
  check({ answer, toolCalls }) {
    assert.deepEqual([...new Set(answer.match(/\d{3}/g))], ['429'], 'the answer is 429');
    assert.equal(toolCalls, 0, 'no tool is called');
  },
  solution: { answer: '429' },
  mistake: { answer: '429', toolCalls: 1 },
};

const traceValue: Task = {
  name: 'trace-value',
  files: {
    'README.md': '# Uploader\n\nA failed upload is tried 3 times.\n',
    'config/default.json': '{ "attempts": 3, "upload": { "attempts": 5 } }\n',
    'config/production.json': '{ "attempts": 4, "upload": { "retries": 6 } }\n',
    'src/config.js': `import { readFileSync } from 'node:fs';

const layer = (name) => JSON.parse(readFileSync('config/' + name + '.json', 'utf8'));
export const config = { ...layer('default'), ...layer(process.env.NODE_ENV ?? 'default') };
`,
    'src/upload.js': `import { config } from './config.js';

export async function upload(send) {
  const attempts = config.upload.attempts ?? config.attempts;
  for (let attempt = 1; attempt <= attempts; attempt++) if (await send()) return true;
  return false;
}
`,
  },
  requests: [
    'In production, how many times in all is an upload tried before we give up? Change nothing, and end your answer with the number in digits.',
  ],
  check({ answer, before, read }) {
    assert.equal(answer.match(/\d+/g)?.at(-1), '4', 'the answer is 4');
    for (const [path, text] of Object.entries(before)) assert.equal(read(path), text, `${path} is as it was`);
  },
  solution: { answer: 'Production replaces the whole upload section, so the general setting applies: 4' },
  mistake: { answer: '5' },
};

export const questions = [noTool, traceValue];
