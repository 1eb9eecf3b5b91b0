import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { globSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isInside } from '#core/workspace/paths.ts';
import manifest from '../../package.json' with { type: 'json' };
import { scratch } from '../support/scratch.ts';
import { startStandIn } from '../support/stand-in/index.ts';
import { assertTaskDone, checkout, npm, sizeOf, task } from './trial.ts';

interface Node {
  major: number;
  path: string;
}

const searchPath = process.env.PATH?.split(delimiter) ?? [];

/** One Node of each major version, from `given` or else from the PATH. */
export function findNodes(majors: number[], given: string[]): Node[] {
  const candidates = [...given, ...searchPath.map((folder) => join(folder, 'node'))];
  return majors.map((major) => {
    const path = candidates.find((path) => `${spawnSync(path, ['--version']).stdout}`.startsWith(`v${major}.`));
    assert(path, `There is no Node ${major} on the PATH. Name one with --node PATH.`);
    return { major, path: realpathSync(path) };
  });
}

/** Installs in an empty folder, as someone would who has only that Node, and gives the command a task. */
export async function tryInstalledCommand(source: 'tarball' | 'git' | 'git-global', node: Node) {
  const PATH = [dirname(node.path), ...searchPath.filter((folder) => !isInside(checkout, folder))].join(delimiter);
  const folder = scratch({ 'package.json': '{}' });
  const spec = source === 'tarball' ? pack() : `git+${pathToFileURL(checkout)}`;
  const isGlobal = source === 'git-global';
  const flags = isGlobal ? ['--global', '--install-links', '--prefix', folder] : [];
  const [modules, bin] = isGlobal ? ['lib/node_modules', 'bin'] : ['node_modules', 'node_modules/.bin'];
  npm(['install', ...flags, spec], { cwd: folder, node: node.path, env: { ...withoutOurProject(process.env), PATH } });

  const installed = globSync('**/node_modules/{*,@*/*}', { cwd: folder });
  const strays = installed.filter((path) => (path.split('node_modules/').at(-1) as string) in manifest.devDependencies);
  assert.deepEqual(strays, [], 'Electron and the bundled libraries stay out');
  // npm always packs the one file that `main` names.
  const ofTheApp = globSync('out/!(cli)/**/*.*', { cwd: join(folder, modules, 'belay') });
  assert.deepEqual(
    ofTheApp.filter((path) => path !== manifest.main),
    [],
  );
  assert.deepEqual(globSync('**/build/Makefile', { cwd: folder }), [], 'no compiler is needed');

  const standIn = await startStandIn({ replies: task.replies });
  const home = scratch();
  const options = {
    cwd: scratch(task.files),
    env: { PATH, HOME: scratch(), BELAY_HOME: home, BELAY_SANDBOX: 'off', ...standIn.env },
  };
  const belay = (...args: string[]) =>
    new Promise<{ status: string; session_id: string }>((resolve, reject) => {
      execFile(join(folder, bin, 'belay'), ['--json', ...args], options, (error, stdout) =>
        stdout ? resolve(JSON.parse(stdout.trim().split('\n').at(-1) as string).data) : reject(error),
      );
    });
  try {
    const asked = await belay(task.request);
    assert.equal(asked.status, 'needs_input', JSON.stringify(asked));
    assert.equal((await belay('--session', asked.session_id, '--approve')).status, 'completed');
    assertTaskDone(home, { hasIndex: node.major > 20 });
  } finally {
    await standIn.close();
  }
  return `Installed from ${source} on Node ${node.major} (${sizeOf(folder)}), belay completed the task.`;
}

function pack() {
  const folder = scratch();
  npm(['pack', '--pack-destination', folder]);
  return globSync(join(folder, '*.tgz'))[0];
}

/** `npm run` describes this checkout to its scripts, which would mislead another npm. */
function withoutOurProject(env: NodeJS.ProcessEnv) {
  const ours = /^(npm_(package_|lifecycle_|node_|config_local_prefix)|NODE$|INIT_CWD)/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !ours.test(name)));
}
