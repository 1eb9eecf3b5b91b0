// Runs the official MCP client conformance suite against the built `belay` command. Names of scenarios may be given.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

const suite = join(import.meta.dirname, '../../node_modules/@modelcontextprotocol/conformance/dist/index.js');

/** What Belay does not do. Each is still run, so that this list cannot outlive its reason. */
const unsupported = new Map([
  ['auth/basic-cimd', 'needs a client document hosted on the web'],
  ['auth/client-credentials-jwt', 'a machine-to-machine grant'],
  ['auth/client-credentials-basic', 'a machine-to-machine grant'],
  ['auth/cross-app-access-complete-flow', 'a machine-to-machine grant'],
]);

function conformance(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [suite, ...args], {
    cwd: import.meta.dirname,
    encoding: 'utf8',
  });
  return { passed: status === 0, printed: stdout + stderr };
}

const listed = [...conformance('list', '--client').printed.matchAll(/^ {2}- (\S+)/gm)].map(([, name]) => name);
const scenarios = process.argv.length > 2 ? process.argv.slice(2) : listed;
if (listed.length === 0) throw new Error('The suite lists no scenario.');

let [passes, surprises] = [0, 0];
// One at a time, because one scenario measures a delay.
for (const scenario of scenarios) {
  const { passed, printed } = conformance(
    'client',
    '--command',
    'node client.ts',
    '--scenario',
    scenario,
    '--timeout',
    '120000',
  );
  const excuse = unsupported.get(scenario);
  console.log(`${passed ? 'pass' : excuse ? 'not supported' : 'FAIL'}  ${scenario}${excuse ? ` (${excuse})` : ''}`);
  if (passed) passes++;
  if (passed !== Boolean(excuse)) continue;
  surprises++;
  console.log(passed ? 'It passes now, so take it off the list.' : printed);
}
console.log(`\n${passes} of ${scenarios.length} pass. ${surprises} did not end as expected.`);
process.exitCode = surprises > 0 ? 1 : 0;
