import { basename, isAbsolute } from 'node:path';
import { findProgram } from '../platform/processes/programs.ts';
import type { ShellChanges } from './interpreter.ts';

/** Variables that change how any program is loaded, or where it finds its settings. */
const affectsAll = /^(LD_|DYLD_|BASH_ENV$|ENV$|GCONV_PATH$|LOCPATH$|HOME$|XDG_CONFIG_|POSIXLY_CORRECT$)/;
/** Besides these, a program reads the variables that begin with its own name, such as GIT_DIR or TAR_OPTIONS. */
const affectsOne: [program: RegExp, variable: RegExp][] = [
  [/^rg$/, /^RIPGREP_/],
  [/^[ef]grep$/, /^GREP_/],
  [/^(git|man)$/, /^(PAGER|SSH_ASKPASS|GNUPGHOME|LESS\w*)$/],
  [/^(npm|npx|pnpm|yarn)$/, /^(NODE_OPTIONS|NODE_PATH|NPM_CONFIG_)/],
  [/^go$/, /^C?GO/],
  [/^(python|pip|pytest)/, /^PYTHON/],
];

export function readsVariable(program: string, variable: string): boolean {
  const [file, name] = [basename(program), variable.toUpperCase()];
  return (
    affectsAll.test(name) ||
    name.startsWith(`${file.toUpperCase()}_`) ||
    affectsOne.some(([programs, variables]) => programs.test(file) && variables.test(name))
  );
}

export const noChanges: ShellChanges = { variables: [], redefines: () => false };

/** Compares two descriptions from bash-state.sh. */
export function changesBetween(pristine: string[], now: string[]): ShellChanges {
  const [firstPath = '', , , firstExports = '', firstOptions] = pristine;
  const [path = '', defined = '', hashed = '', exports = '', options] = now;
  // What a relative entry finds depends on the directory, which the command itself may change.
  const relative = (list: string): string[] => list.split(':').filter((entry) => !isAbsolute(entry));
  const changesAll = options !== firstOptions || relative(path).length > relative(firstPath).length;
  const variables = changedVariables(firstExports, exports);
  const remembered = new Map(
    [...hashed.matchAll(/^builtin hash -p (.*) (\S+)$/gm)].map(([, file, name]) => [name, file]),
  );
  const redefines = (name: string): boolean =>
    changesAll ||
    defined.split('\n').includes(name) ||
    variables.some((variable) => readsVariable(name, variable)) ||
    (!name.includes('/') && (remembered.get(name) ?? findProgram(name, path)) !== findProgram(name, firstPath));
  return { variables, redefines };
}

function changedVariables(before: string, after: string): string[] {
  const [old, current] = [before, after].map((listing) => listing.split(/^declare -\w+ /m)) as [string[], string[]];
  const changed = [...old.filter((line) => !current.includes(line)), ...current.filter((line) => !old.includes(line))];
  // From `PATH="/bin"`, the name. Those that bash sets by itself are left out.
  return changed.map((line) => line.replace(/\W[\s\S]*/, '')).filter((name) => !/^(_|PWD|OLDPWD|SHLVL)$/.test(name));
}
