import type { Environment } from '../platform/processes/environment.ts';
import { findProgram } from '../platform/processes/programs.ts';
import { namesUsedInBash, namesUsedInPowerShell } from '../syntax/names-used.ts';
import type { ShellChanges } from './interpreter.ts';

/** Every new shell has these. */
const ownVariables = {
  bash: /^(BASH\w*|PWD|S?RANDOM|SECONDS|LINENO|PPID|E?UID|HOSTNAME|\w+TYPE|IFS|PIPESTATUS|REPLY|OPT(ARG|IND)|EPOCH\w+)$/,
  powershell: /^(_|true|false|null|pwd|home|pid|args|input|matches|lastexitcode|ps\w+|\w+preference)$/,
};
const builtins = new Set(
  `. : [ alias bg break builtin cd command continue declare dirs disown echo enable eval exec exit export false fg getopts
  hash jobs kill let local mapfile printf pushd pwd read readarray readonly return set shift shopt source test time trap
  true type ulimit umask unalias unset wait`.split(/\s+/),
);
/** These read no variable beyond those that `redefines` knows of. Any other program may read any. */
const plainPrograms =
  /^(cat|cd|chmod|cp|cut|diff|echo|find|git|grep|head|ln|ls|mkdir|mv|printf|pwd|rg|rm|rmdir|sed|sleep|sort|tail|tee|test|touch|tr|true|uniq|wc)$/;

/** The variables that a command needs of the lasting shell if it runs in another: those it names, and changed exports. */
export async function variablesToCarry(
  command: string,
  environment: Environment,
  changes: ShellChanges,
): Promise<string[]> {
  const named = (await namesUsedInBash(command)).variables.filter((name) => !(name in environment));
  // Bash takes some of its own for code, such as PS4 and OPTIND.
  const isPlain = (name: string): boolean =>
    /^[a-z_]\w*$/i.test(name) && !ownVariables.bash.test(name) && !/^(PS\d|HISTCMD$|BELAY_|__belay)/.test(name);
  return [...new Set([...changes.variables, ...named])].filter(isPlain).sort();
}

/**
 * Whether a command may rely on what earlier commands left in the shell, so that it would do something else in a new one.
 * `environment` is what a new shell starts with.
 */
export async function usesShellState(
  command: string,
  dialect: 'bash' | 'powershell',
  environment: Environment,
  changes: ShellChanges,
): Promise<boolean> {
  const isBash = dialect === 'bash';
  const { variables, assigned, programs } = isBash ? await namesUsedInBash(command) : namesUsedInPowerShell(command);
  const inherited = Object.keys(environment).map((name) => (isBash ? name : name.toLowerCase()));
  const isFresh = (name: string): boolean =>
    (inherited.includes(name) && name !== 'OLDPWD') || ownVariables[dialect].test(name);
  if (variables.some((name) => changes.variables.includes(name) || !isFresh(name))) return true;

  // `source .venv/bin/activate && pytest` sets up what it needs.
  const setUpAt = programs.findIndex((name) => name === 'source' || name === '.');
  const exposed = setUpAt < 0 ? programs : programs.slice(0, setUpAt);
  const hasExports = changes.variables.some((name) => !assigned.includes(name));
  if (exposed.some((name) => changes.redefines(name) || (hasExports && !plainPrograms.test(name)))) return true;

  // A program that is not found may have been a function. A later one may be installed by the first.
  const [first = ''] = exposed;
  const isLookedUp = isBash && /^[\w.+-]+$/.test(first) && !builtins.has(first) && !assigned.includes('PATH');
  return isLookedUp && !findProgram(first, environment.PATH ?? '');
}
