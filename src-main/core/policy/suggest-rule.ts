import { exactPrefix } from '#shared/settings.ts';
import { isAllowed, isFlag, isWrapper, oneOf, programName } from './rules.ts';

const interpreters = oneOf('node tsx python[\\d.]* py ruby perl php lua Rscript java (ba|z|da)?sh source [.]');
/** They change the shell itself, or take a program as an argument. */
const neverSuggested = oneOf('cd pushd popd alias set shopt hash enable read printf [gm]?awk');
const builders = oneOf('npm npx pnpm yarn bunx? deno cargo go dotnet uvx? poetry pip3? docker make mvn gradle');
const checkers = 'pytest|vitest|jest|mocha|tsc|eslint|biome|prettier|ruff|mypy|rspec|phpunit|playwright test';

/** The starts of commands whose further arguments only say what to work on. Any other rule is exact. */
const openEnded = new RegExp(
  `^(${[
    `((npx|bunx|pnpm( exec)?|yarn|(uv|poetry) run|bundle exec) )?(${checkers})`,
    `python[\\d.]* -m (${checkers}|unittest)`,
    '(npm|pnpm|yarn|bun) (run )?(test|lint|build|check|typecheck|format)(:[\\w:-]+)?',
    '(cargo|go|dotnet|deno) (test|build|check|clippy|vet|fmt|lint)',
    'git (add|commit|fetch)',
    'gh (repo|pr|issue|run|release|workflow) (view|list|status|diff|checks)',
  ].join('|')})(?= |$)`,
);

/** The narrowest rule that is still of use for this command, if there is a safe one. */
export function suggestRule(words: string[]): string | undefined {
  const [first, second = ''] = words;
  const program = programName(first);
  const takesCode = isWrapper(first) || interpreters.test(program);
  const isScript = interpreters.test(program) && second !== '' && (!isFlag(second) || second === '-m');
  if (neverSuggested.test(program) || (takesCode && !isScript)) return undefined;
  if (words.some((word) => /\n|'.*"|".*'/.test(word))) return undefined;

  const line = words.map(quoted).join(' ');
  const start = openEnded.exec(line)?.[0];
  // A rule for `rm -r build` is exact as it stands.
  return start ?? (isAllowed([line], [...words, 'more']) ? exactPrefix + line : line);
}

export function runsProjectCode([first = '', second = '']: string[]): boolean {
  const program = programName(first);
  if (program === 'git') return /^(commit|merge|rebase|push)$/.test(second);
  return /[\\/]/.test(first) || [interpreters, builders, openEnded].some((kind) => kind.test(program));
}

function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return word.includes("'") ? `"${word}"` : `'${word}'`;
}
