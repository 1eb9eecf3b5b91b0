import { win32 } from 'node:path';

// A rule is the first words of a command, such as `npm test`, or the name of an MCP tool or server.

const oneOf = (names: string): RegExp => new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`, 'i');

/** They run whichever command their arguments name. */
const wrappers = oneOf(`sudo doas su env command builtin exec eval time timeout nice nohup setsid stdbuf xargs watch
  coproc trap busybox ssh (ba|z|da|k|fi)?sh pwsh powershell cmd iex invoke-expression start-process`);
const interpreters = oneOf('node tsx python[\\d.]* py ruby perl php lua Rscript java (ba|z|da)?sh source [.]');
/** They change the shell itself, or take a program as an argument. */
const neverSuggested = oneOf('cd pushd popd alias set shopt hash enable read printf [gm]?awk');
const withSubcommands = oneOf('git npm pnpm yarn bun deno cargo go dotnet uv poetry pip3? docker gh make mvn gradle');
/** Subcommands whose next word says what is run or done. */
const launchers = oneOf('run run-script exec x dlx task compose stash pr issue');
const checkers = oneOf('pytest vitest jest mocha tsc eslint biome prettier ruff mypy rspec phpunit playwright');
/** With these, one more argument is one more thing lost or sent. */
const exactOnly = oneOf(`rm rmdir unlink shred truncate dd mv cp ln tee sed find chmod chown kill pkill killall curl
  wget scp rsync remove-item del`);

export function namesTool(rule: string, tool: string): boolean {
  return rule === tool || (rule.startsWith('mcp.') && tool.startsWith(`${rule.replace(/\.\*$/, '')}.`));
}

export function ruleWords(rule: string): string[] {
  return [...rule.matchAll(/'([^']*)'|"([^"]*)"|\S+/g)].map(([plain, single, double]) => single ?? double ?? plain);
}

export function isAllowed(rules: string[], words: string[]): boolean {
  return rules.map(ruleWords).some((rule) => {
    const isExact = exactOnly.test(programName(rule[0])) && !rule.slice(1).every(isFlag);
    return rule.length > 0 && startsWith(words, rule) && (!isExact || words.length === rule.length);
  });
}

/** Denying is generous: it sees through paths, wrappers such as `sudo`, and the order of flags. */
export function denyingRule(rules: string[], words: string[]): string | undefined {
  const commands = commandsWithin(words);
  return rules.find((rule) => {
    const [program, ...wanted] = ruleWords(rule);
    const operands = wanted.filter((word) => !isFlag(word));
    return commands.some(([name, ...args]) => {
      if (!program || programName(name) !== programName(program)) return false;
      const flags = new Set(args.filter(isFlag).flatMap(singleFlags));
      // The word after a leading flag may be its value, as in `git -C web push`.
      const firstSure = args.findIndex((arg, index) => !isFlag(arg) && !isFlag(args[index - 1] ?? ''));
      return (
        wanted
          .filter(isFlag)
          .flatMap(singleFlags)
          .every((flag) => flags.has(flag)) &&
        [args, args.slice(firstSure)].some((rest) =>
          startsWith(
            rest.filter((arg) => !isFlag(arg)),
            operands,
          ),
        )
      );
    });
  });
}

/** The command itself, and all that it may be asked to run. */
export function commandsWithin(words: string[]): string[][] {
  const runsOthers = wrappers.test(programName(words[0])) || words.some((word) => /^-(exec|ok)(dir)?$/.test(word));
  const inner = runsOthers ? words.slice(1).flatMap(looseWords) : [];
  return [words, ...inner.map((_, index) => inner.slice(index, index + 50))];
}

/** The words of text that could not be parsed. */
export function looseWords(text: string): string[] {
  return text.replace(/\\\n|['"\\]/g, '').match(/[^\s;&|(){}`<>]+/g) ?? [];
}

/** The narrowest rule that is still of use for this command, if there is a safe one. */
export function suggestRule(words: string[], { whole }: { whole: boolean }): string | undefined {
  const kept = words.slice(0, whole ? words.length : ruleLength(words));
  const program = programName(words[0]);
  const [, second = ''] = words;
  const isScript = interpreters.test(program) && second !== '' && (!isFlag(second) || second === '-m');
  if (neverSuggested.test(program) || ((wrappers.test(program) || interpreters.test(program)) && !isScript)) {
    return undefined;
  }
  const needsOperand = exactOnly.test(program) || /^(npx|bunx|uvx)$/.test(program) || withSubcommands.test(program);
  if (needsOperand && program !== 'make' && kept.slice(1).every(isFlag)) return undefined;
  const last = kept.at(-1) ?? '';
  const isOpenEnded = kept.length > 1 && (last === '-m' || /^(run|exec|x|dlx)$/.test(last) || interpreters.test(last));
  if ((isOpenEnded && last !== '.' && program !== 'cargo') || kept.some((word) => /['\n]/.test(word))) return undefined;
  return kept.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word}'`)).join(' ');
}

function ruleLength([first, second = '', third = '']: string[]): number | undefined {
  const program = programName(first);
  if (checkers.test(program)) return 1;
  if (interpreters.test(program) && second === '-m')
    return checkers.test(third) || third === 'unittest' ? 3 : undefined;
  if (isFlag(second)) return undefined;
  if (interpreters.test(program) || (program === 'npx' && checkers.test(second))) return 2;
  if (!withSubcommands.test(program) || /^(install|i|add|config|api|rm)$/.test(second)) return undefined;
  if (!launchers.test(second)) return 2;
  return isFlag(third) || interpreters.test(third) || wrappers.test(third) ? undefined : 3;
}

export function runsProjectCode([first = '', second = '']: string[]): boolean {
  const program = programName(first);
  if (program === 'git') return /^(commit|merge|rebase|push)$/.test(second);
  return (
    /[\\/]|^(npx|bunx)$/.test(first) || [interpreters, withSubcommands, checkers].some((kind) => kind.test(program))
  );
}

export function programName(word = ''): string {
  return win32
    .basename(word)
    .replace(/\.(exe|cmd)$/i, '')
    .toLowerCase();
}

export function isFlag(word: string): boolean {
  return word.startsWith('-');
}

/** `-rf` is `-r` and `-f`, and `--force=yes` is `--force`. */
export function singleFlags(flag: string): string[] {
  return flag.startsWith('--') ? [flag.replace(/=.*/s, '')] : [...flag.slice(1)].map((letter) => `-${letter}`);
}

function startsWith(words: string[], prefix: string[]): boolean {
  return prefix.every((word, index) => words[index] === word);
}
