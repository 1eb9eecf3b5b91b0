import { execFile } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { scratch } from '../support/scratch.ts';

// It listens at the usual ports and looks there, so it runs in a network that holds nothing else.
test.skipIf(!bubblewrapWorks)('model servers are found at their usual ports, and no key is sent', async () => {
  const script = join(import.meta.dirname, '../support/find-local-servers.ts');
  const isolated = ['--unshare-net', '--die-with-parent', '--dev-bind', '/', '/', process.execPath, script];
  const env = { PATH: process.env.PATH, HOME: scratch(), LLM_API_KEY: 'sk-0123456789abcdef' };
  const { stdout } = await promisify(execFile)('bwrap', [...isolated, readlinkSync('/proc/self/ns/net')], { env });
  expect(JSON.parse(stdout)).toEqual({
    before: [],
    found: [
      { provider: 'ollama', label: 'Ollama', baseUrl: 'http://127.0.0.1:11434/v1', models: ['qwen3:latest'] },
      { provider: 'vllm', label: 'vLLM', baseUrl: 'http://127.0.0.1:8000/v1', models: ['devstral'] },
    ],
    requests: Array(4).fill({ method: 'GET', url: '/v1/models', hasKey: false }),
  });
});
