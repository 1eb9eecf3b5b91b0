import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';

const root = join(import.meta.dirname, '../..');

test('lint refuses an import past the API, a cycle between folders and a folder with no layer', () => {
  const cwd = scratch({
    'package.json': JSON.stringify({ imports: { '#core/*': './src-main/core/*' } }),
    'src-main/cli/good.ts': "import '#core/api/index.ts';",
    'src-main/cli/bad.ts': "import type { Log } from '#core/log/writer.ts';\nexport type Mine = Log;",
    'src-main/core/api/index.ts': "import '../log/writer.ts';\nimport '../extra/new.ts';",
    'src-main/core/extra/new.ts': '',
    'src-main/core/log/writer.ts': "import '../platform/disk.ts';\nexport type Log = string;",
    'src-main/core/log/reader.ts': '',
    'src-main/core/platform/disk.ts': '',
    'src-main/core/platform/text.ts': "await import('../log/reader.ts');",
  });
  const config = ['--config', join(root, '.dependency-cruiser.js')];
  const depcruise = join(root, 'node_modules/dependency-cruiser/bin/dependency-cruiser.mjs');
  const { status, stdout } = spawnSync(process.execPath, [depcruise, ...config, 'src-main'], {
    cwd,
    encoding: 'utf8',
  });
  expect(status).not.toBe(0);
  expect([...new Set(stdout.match(/(?<=error )[\w-]+: \S+/g))].sort()).toEqual([
    'folder-has-a-layer: src-main/core/api/index.ts',
    'front-ends-use-the-api: src-main/cli/bad.ts',
    'imports-run-downwards: src-main/core/api/index.ts',
    'imports-run-downwards: src-main/core/platform/text.ts',
  ]);
});
