// npm run test:llama-window -- CLONE (--url URL | --model MODEL.gguf [--program PATH] [--template FILE]) [--screenshots STEM]
// Has a bug from the history of left-pad fixed in the real window. See docs/evaluation.md.
import assert from 'node:assert/strict';
import { execFileSync, execSync } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { App, type LaunchOptions } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { scratch } from '../support/scratch.ts';
import { call, fail, say } from '../support/stand-in/index.ts';
import { startServer } from './server.ts';

/** At this commit, the number 0 is taken for "no padding character". The next one fixed it. */
const BUGGY_COMMIT = '7aa20d4289b7c706787adfcff7056f7bc0349e62';
const request = 'leftpad(17, 5, 0) returns "   17", but it should return "00017". Read index.js and fix the bug.';
const probe = `node -p "const pad = require('./'); [pad(17, 5, 0), pad(17, 5), pad('a', 3, '-'), pad('a', 2, null)].join('|')"`;
const script = [
  call('read', { path: 'index.js' }),
  call('edit', { path: 'index.js', old_str: "ch || (ch = ' ');", new_str: "ch = ch === 0 ? '0' : ch || ' ';" }),
  call('bash', { command: probe }),
  say('`0` is falsy, so it was replaced by a space. It now pads with zeros.'),
];

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { url: text, model: text, program: text, template: text, screenshots: text },
});
const [clone] = positionals;
if (!clone || !values.url === !values.model) {
  console.error('Give a clone of left-pad, and either --url or --model. See docs/evaluation.md.');
  process.exit(2);
}

/** With --url the model there does the work. With --model the server checks each prompt, and the script answers. */
async function models(): Promise<LaunchOptions> {
  const { url, model, program = 'llama-server', template } = values;
  if (url) return { models: 'none', env: { LLM_PROVIDER: 'llamacpp', LLM_BASE_URL: url, LLM_MODEL: 'local' } };
  const server = await startServer({ program, model, template });
  return {
    provider: 'llamacpp',
    async replies(received, index) {
      const { ok, body } = await server.submit(received);
      return ok ? { ...script[index], usage: body.usage } : fail(400, body);
    },
  };
}

const workspace = join(scratch(), 'left-pad');
execFileSync('git', ['clone', '--quiet', '--no-checkout', clone, workspace]);
execFileSync('git', ['checkout', '--quiet', '-b', 'pad-with-zero', BUGGY_COMMIT], { cwd: workspace });
const padded = () => execSync(probe, { cwd: workspace, encoding: 'utf8' }).trimEnd();
assert.equal(padded(), '   17|   17|--a| a');

const app = await App.launch({ ...(await models()), settings: { mode: 'full', limits: { steps: 12 } } });
try {
  await app.openFolder(workspace);
  const { timeline, receipt, button } = conversation(app.page);
  await app.send(request);
  await button('Stop').waitFor();
  // A model on a processor can take many minutes. Belay's own limits end the run.
  await button('Stop').waitFor({ state: 'hidden', timeout: 0 });
  console.log(await timeline.innerText());
  if (values.screenshots) await app.screenshots(values.screenshots);

  assert.equal(padded(), '00017|   17|--a| a', 'The bug is not fixed.');
  assert.match(await receipt.innerText(), /files? changed/);
  assert.deepEqual(app.errors, []);
  console.log(`\nok: the bug was fixed ${values.url ? 'by the model' : 'with scripted words'}`);
} finally {
  await app.close();
}
process.exit(0);
