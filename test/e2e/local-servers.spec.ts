import { execFile } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '../support/app.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';

test.skip(!bubblewrapWorks, 'bubblewrap cannot start here');

// It listens at the usual ports and looks there, so the app runs in a network that holds nothing else.
test('"Find a local server" finds model servers at their usual ports, and sends them no key', async () => {
  const script = join(import.meta.dirname, '../support/find-local-servers.ts');
  const isolated = ['--unshare-net', '--die-with-parent', '--dev-bind', '/', '/', process.execPath, script];
  const { stdout } = await promisify(execFile)('bwrap', [...isolated, readlinkSync('/proc/self/ns/net')]);
  expect(JSON.parse(stdout)).toEqual({
    before: 'No model server answered on this machine’s usual ports. Start one, or type its address.',
    found: 'Found Ollama at http://127.0.0.1:11434/v1, and vLLM at http://127.0.0.1:8000/v1.',
    address: 'http://127.0.0.1:11434/v1',
    key: '',
    models: ['qwen3:latest'],
    requests: Array(4).fill({ method: 'GET', url: '/v1/models', hasKey: false }),
  });
});
