// npm run test:llama -- MODEL.gguf [PATH/TO/llama-server] [--templates FOLDER] [--only PATTERN]
// Runs the checks in this folder against a real llama-server. See docs/evaluation.md.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { startVitest } from 'vitest/node';
import { cliPath } from '../support/belay.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { templates: { type: 'string' }, only: { type: 'string' } },
});
const [model, program = 'llama-server'] = positionals;
if (!model || !existsSync(cliPath)) {
  console.error(
    'Usage: npm run build:cli && npm run test:llama -- MODEL.gguf [PATH/TO/llama-server] [--templates FOLDER]',
  );
  process.exit(2);
}
if (!values.templates) console.error("Only ChatML will be tried. Add --templates for the models' own templates.");

const typedPath = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);
await startVitest([], {
  include: ['test/llama/*.check.ts'],
  provide: {
    launch: { program, model: typedPath(model) },
    templates: values.templates ? typedPath(values.templates) : '',
  },
  testNamePattern: values.only,
  testTimeout: 600_000,
  fileParallelism: false,
  reporters: ['verbose'],
  watch: false,
});
