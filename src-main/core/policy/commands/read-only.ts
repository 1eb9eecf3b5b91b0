import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { findSwitch, findTest, harmlessScripts, readOnlyPrograms, type Usage } from './read-only-programs.ts';

export interface Flag {
  name: string;
  value?: string;
}

/** What a read-only command looks at. */
export interface Reading {
  paths: string[];
  movesTo?: string;
  /** The command taken apart. `program` is a name in the table, and `folder` is the value of git's `-C`. */
  call?: { program: string; folder: string; args: string[]; flags: Flag[]; operands: string[]; files: string[] };
}

const usages = new Map(
  Object.entries(readOnlyPrograms).flatMap(([names, usage]) => names.split(', ').map((name) => [name, usage] as const)),
);

/** A `Reading` when the command only reads, the flag at fault when it would without it, and otherwise undefined. */
export function readOnlyUse(command: string[]): Reading | { unknownFlag: string } | undefined {
  const { words, folder } = withoutGitOptions(command);
  if (words[0] === 'find') return readFind(words.slice(1));
  const length = [3, 2, 1].find((count) => count <= words.length && usages.has(words.slice(0, count).join(' ')));
  const program = words.slice(0, length).join(' ');
  const usage = usages.get(program);
  if (!usage || program.split(' ').length !== length) return undefined;
  const args = words.slice(length);
  const parsed = parseFlags(args, usage);
  if ('unknownFlag' in parsed) return parsed;
  const { flags, operands } = parsed;
  if (operands.length > (usage.maxOperands ?? Infinity)) return undefined;

  if (program === 'cd') {
    const target = operands[0] ?? homedir();
    return target === '-' ? undefined : { paths: [target], movesTo: target };
  }
  // tree takes a flag's value from the next word, so the `o` of `-Io` is another flag, which writes a file.
  if (program === 'tree' && args.some((arg) => /^-\w*([IP].|L\d*\D)/.test(arg))) return undefined;
  const patterns = flags.filter(({ name }) => /^(-e|--regexp|--files)$/.test(name) && program !== 'jq');
  const scripts = patterns.length > 0 ? patterns.map(({ value }) => value) : [operands[0]];
  const harmless = harmlessScripts[program];
  if (harmless && !scripts.every((script) => script !== undefined && harmless.test(script))) return undefined;
  if (usage.operands === 'text' && words[0] !== 'git') return { paths: [] };
  // Unless it is GNU's, sed takes the first operand for the script when an -e comes after it.
  if (program === 'sed' && patterns.length > 0 && !args[0]?.startsWith('-')) return undefined;

  const files = operands.slice(usage.operands === 'pattern' && patterns.length === 0 ? 1 : 0);
  const named = words[0] === 'git' ? [folder, ...files.flatMap((file) => gitPaths(folder, file))] : files;
  return { paths: named.length > 0 ? named : ['.'], call: { program, folder, args, flags, operands, files } };
}

export function isReading(use: ReturnType<typeof readOnlyUse>): use is Reading {
  return use !== undefined && 'paths' in use;
}

/** `git --no-pager -C web status` is `git status` in the folder `web`. */
function withoutGitOptions(command: string[]): { words: string[]; folder: string } {
  if (command[0] !== 'git') return { words: command, folder: '.' };
  const rest = command.slice(command[1] === '--no-pager' ? 2 : 1);
  const folder = (rest[0] === '-C' && rest.splice(0, 2)[1]) || '.';
  return { words: ['git', ...rest.slice(rest[0] === '--no-pager' ? 1 : 0)], folder };
}

/** An operand of git may be a path or `revision:path`. A pathspec that excludes a file does not name it. */
function gitPaths(folder: string, operand: string): string[] {
  if (/^:([!^]|\(exclude\))/.test(operand)) return [];
  const paths = [operand, operand.slice(operand.lastIndexOf(':') + 1)];
  return paths.map((path) => (isAbsolute(path) || folder === '.' ? path : `${folder}/${path}`));
}

function parseFlags(args: string[], usage: Usage): { flags: Flag[]; operands: string[] } | { unknownFlag: string } {
  const takesValue = flagTable(usage);
  const flags: Flag[] = [];
  const operands: string[] = [];
  const rest = args.toReversed();
  for (let arg = rest.pop(); arg !== undefined; arg = rest.pop()) {
    if (arg === '--') return { flags, operands: [...operands, ...rest.reverse()] };
    if (!/^-./s.test(arg)) operands.push(arg);
    else {
      for (const flag of splitFlags(arg, takesValue)) {
        if (!takesValue.has(flag.name) && usage.flags !== '*' && !/^-\d$/.test(flag.name)) return { unknownFlag: arg };
        if (takesValue.get(flag.name)) flag.value ??= rest.pop();
        flags.push(flag);
      }
    }
  }
  return { flags, operands };
}

/** `-rnA3` is `-r`, `-n` and `-A` with the value 3. */
function splitFlags(arg: string, takesValue: Map<string, boolean>): Flag[] {
  const [, name, value] = /^(--[^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
  if (name) return [{ name, value }];
  const flags: Flag[] = [];
  for (let index = 1; index < arg.length; index++) {
    const short = `-${arg[index]}`;
    if (takesValue.get(short)) return [...flags, { name: short, value: arg.slice(index + 1) || undefined }];
    flags.push({ name: short });
  }
  return flags;
}

function flagTable({ flags }: Usage): Map<string, boolean> {
  return new Map(
    flags.split(/\s+/).flatMap((entry) => {
      const name = entry.replace('=', '');
      const names = name.startsWith('--') ? [name] : [...name.slice(1)].map((letter) => `-${letter}`);
      return names.map((flag) => [flag, entry.endsWith('=')] as const);
    }),
  );
}

function readFind(args: string[]): Reading | { unknownFlag: string } {
  const first = args.findIndex((arg) => /^(-|[(!]$)/.test(arg));
  const paths = first < 0 ? args : args.slice(0, first);
  for (let index = paths.length; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (findTest.test(arg)) index++;
    else if (!findSwitch.test(arg)) return { unknownFlag: arg };
  }
  return { paths: paths.length > 0 ? paths : ['.'] };
}
