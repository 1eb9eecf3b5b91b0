import { innerCommand, operandsIn, stemOf } from '../syntax/programs.ts';

// Which programs are test, lint, type or build runners. Only the program and its subcommand count, never a file's name
// among the arguments of another program.

/** A word among those that a script, a task or a target is named with, such as `test:unit` or `run_tests`. */
const checkWord = 'tests?|specs?|e2e|checks?|lint|build|verify|validate|compile|typecheck|types|tsc|clippy|vet|ci';
const taskName = new RegExp(
  `^:?((run|unit|type|format|fmt)[-_:]?)?(${checkWord})($|[-_:.])|[-_:.](tests?|spec|check)$`,
  'i',
);

/** A script such as `fix_tests.py` rewrites tests, and runs none. */
const editsTests =
  /^(fix|update|add|gen|generate|create|write|rewrite|patch|rename|convert|migrate)[-_](.*[-_])?tests$/;

const runners = new Set([
  ...'jest vitest mocha ava tap jasmine eslint oxlint stylelint tsc tsgo vue-tsc svelte-check'.split(' '),
  ...'pytest py.test unittest nose2 tox nox mypy pyright flake8 pylint py_compile compileall'.split(' '),
  ...'rspec rubocop phpunit pest phpstan psalm ctest ninja shellcheck bats golangci-lint staticcheck msbuild'.split(
    ' ',
  ),
  'invoke-pester',
]);

/** Runners only with one of these among their arguments. */
const subcommands: Record<string, string> = {
  cargo: 'test t nextest check clippy build --check',
  go: 'test vet build',
  dotnet: 'test build',
  deno: 'test lint check',
  swift: 'test build',
  zig: 'test build',
  dart: 'test analyze',
  flutter: 'test analyze build',
  mix: 'test compile credo',
  bazel: 'test build',
  stack: 'test build',
  cabal: 'test build',
  biome: 'check lint ci',
  ruff: 'check --check',
  playwright: 'test',
  cypress: 'run',
  rails: 'test',
  vite: 'build',
  next: 'build lint',
  ng: 'test build lint',
  cmake: '--build',
  meson: 'test compile',
  prettier: '--check',
  black: '--check',
  mvn: 'test verify compile package install',
  mvnw: 'test verify compile package install',
};

export const packageManagers = new Set(['npm', 'pnpm', 'yarn', 'bun', 'composer']);
const taskRunners = new Set(['make', 'gmake', 'just', 'task', 'rake', 'gradle', 'gradlew', 'sbt', 'turbo', 'nx']);
const interpreters = /^(sh|bash|zsh|node|tsx|ts-node|python[\d.]*|py|ruby|php|perl|pwsh|powershell)$/;
const runsNothing = /^(--version|-V|--help|-h|--init|--list|--listTests|--collect-only|--co|--dry-run|--showConfig)$/;

/** Whether these words start code of the project's, and not just a program that may show an old log. */
export function runsCode(wrapped: string[]): boolean {
  const words = innerCommand(wrapped);
  const program = stemOf(words[0] ?? '');
  if (words.some((word) => runsNothing.test(word))) return false;
  if (/^(docker|podman)(-compose)?$/.test(program)) return words.some((word) => /^(run|exec|up|build)$/.test(word));
  return (
    (words.length < wrapped.length && /^(npx|bunx|uvx|docker|podman)/.test(wrapped[0] ?? '')) ||
    /^\.\.?\//.test(words[0] ?? '') ||
    interpreters.test(program) ||
    [packageManagers, taskRunners].some((programs) => programs.has(program)) ||
    Object.hasOwn(subcommands, program)
  );
}

export function isTaskName(word: string): boolean {
  return taskName.test(word);
}

/** The check that these words run, spelt the same for each way of running it. Undefined if they run none. */
export function checkNameOf(wrapped: string[]): string | undefined {
  const words = innerCommand(wrapped);
  const [path = '', ...args] = words;
  const program = stemOf(path).toLowerCase();
  if (args.some((arg) => runsNothing.test(arg))) return undefined;
  const operands = operandsIn(args);
  const [first = '', second = ''] = operands;
  if (editsTests.test(interpreters.test(program) ? stemOf(first) : program)) return undefined;
  const named = (isCheck: boolean): string | undefined => (isCheck ? [program, ...args].join(' ') : undefined);

  // For the compilers, `-v` prints the version. For the others it means verbose.
  if (runners.has(program)) return named(!(/tsc$|^tsgo$/.test(program) && args.includes('-v')));
  if (Object.hasOwn(subcommands, program)) {
    const candidates = program.startsWith('mvn') ? operands : [first, ...args.filter((arg) => arg.startsWith('--'))];
    return named(candidates.some((word) => subcommands[program]?.split(' ').includes(word)));
  }
  if (packageManagers.has(program)) {
    const isRun = first === 'run' || first === 'run-script';
    // Without `run`, `npm ci` installs.
    const isCheck = isRun ? taskName.test(second) : first === 't' || (first !== 'ci' && taskName.test(first));
    if (isCheck) return [program, ...args.filter((arg) => !/^(run|run-script|-s|--silent)$/.test(arg))].join(' ');
    // The others start an installed program too, as in `pnpm vitest`.
    return named(program !== 'npm' && !isRun && first !== '' && !!checkNameOf(args.slice(args.indexOf(first))));
  }
  if (taskRunners.has(program)) {
    const targets = operands.filter((operand) => !operand.includes('='));
    const isDefaultBuild = program.endsWith('make') && targets.every((target) => target === 'all');
    return named(!args.includes('-n') && (isDefaultBuild || targets.some((target) => taskName.test(target))));
  }
  // A service that is named for what it runs, as in `docker compose run tests`
  if (/^(docker|podman)(-compose)?$/.test(program)) {
    return named(operands.some((word) => word === 'run' || word === 'up') && taskName.test(operands.at(-1) ?? ''));
  }
  if (interpreters.test(program)) {
    const isInline = args.some((arg) => /^(-c|-e|-p|--eval|-Command)$/.test(arg));
    const isDjangoTest = stemOf(first) === 'manage' && second === 'test';
    return named(!isInline && (args.includes('--test') || isDjangoTest || taskName.test(stemOf(first))));
  }
  // A script of the project's, such as `./test.sh`. The shell's own `test` is none.
  const isScript = /[\\/]/.test(path) && !/^\/(usr\/)?bin\//.test(path) && taskName.test(program);
  return isScript ? words.join(' ') : undefined;
}
