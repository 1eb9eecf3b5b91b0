// Usage: node test/platforms/run.ts wine|powershell|old-bash [ARGUMENTS…]
// As much of Windows and macOS as Linux can show. See docs/install.md.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { runUnderWine } from './wine.ts';

const cache = join(envPaths('belay', { suffix: '' }).cache, 'platforms');
const vitest = ['node_modules/vitest/vitest.mjs', 'run'];
const [part, ...args] = process.argv.slice(2);

/** A program from conda-forge, kept for the next run. */
function fromConda(spec: string, program: string) {
  const prefix = join(cache, spec.replace(/\W/g, ''));
  if (!existsSync(join(prefix, 'bin', program))) {
    assert(
      !spawnSync('micromamba', ['--version']).error,
      `Give the path of ${program}, or install micromamba to get it.`,
    );
    execFileSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', spec], { stdio: 'inherit' });
  }
  return join(prefix, 'bin', program);
}

/** Runs the tests with the program that the user named, or else conda-forge's, first on the PATH. */
function runWith(program: string, spec: string, tests: string[]) {
  const path = args[0] ? resolve(process.env.INIT_CWD ?? '.', args[0]) : fromConda(spec, program);
  assert(basename(path) === program, `The file has to be named ${program}.`);
  console.log(execFileSync(path, ['--version'], { encoding: 'utf8' }).split('\n')[0]);
  const env = { ...process.env, PATH: dirname(path) + delimiter + process.env.PATH };
  return spawnSync(process.execPath, [...vitest, ...tests], { env, stdio: 'inherit' }).status ?? 1;
}

const parts: Record<string, () => number> = {
  wine: () =>
    runUnderWine(join(cache, 'wine'), [...vitest, ...(args.length > 0 ? args : ['test/windows/system.test.ts'])]),
  powershell: () => runWith('pwsh', 'powershell=7', ['--config', 'test/platforms/vitest.config.ts']),
  'old-bash': () =>
    runWith(
      'bash',
      'bash=4.4',
      ['shell', 'processes', 'terminal'].map((name) => `test/integration/${name}.test.ts`),
    ),
};
assert(Object.hasOwn(parts, part), `Name one of: ${Object.keys(parts).join(', ')}`);
process.exitCode = parts[part]();
