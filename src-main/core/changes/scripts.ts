import { resolve } from 'node:path';
import { parseIfIntact, readTextIfFile } from '../platform/disk.ts';
import { isObject } from '../platform/json.ts';
import { nearestRealPath } from '../platform/real-path.ts';
import { isFlag, isShell, programName } from '../policy/rules.ts';
import { type Part, wordsOf } from '../syntax/parts.ts';
import { innerCommand, operandsIn } from '../syntax/programs.ts';
import { isInside } from '../workspace/paths.ts';
import { packageManagers } from './runners.ts';

/** Where a command runs. `earlier` are the commands before it in its line, which may have written its script. */
export interface Setting {
  root: string;
  directory: string;
  earlier: Part[];
}

export interface Script {
  text: string;
  /** What the command passes to it. */
  operands: string[];
}

const maxScriptLength = 20_000;

/** The script that a command hands to another shell, as in `timeout 60 bash -e -c 'npm test'` or `sh <<EOF`. */
export function inlineScriptOf(part: Part): string | undefined {
  const [path = '', ...args] = innerCommand(wordsOf(part));
  if (path === 'eval') return args.join(' ');
  if (!isShell(path)) return undefined;
  const option = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  return option >= 0 ? args[option + 1] : args.every(isFlag) ? part.input : undefined;
}

/** The project's shell script, or the one of its `package.json`, that these words run. */
export function storedScriptOf(words: string[], setting: Setting): Script | undefined {
  const [path = '', ...args] = innerCommand(words);
  const [first = '', ...rest] = args.filter((arg) => !isFlag(arg));
  if (packageManagers.has(programName(path))) {
    const [name = '', ...operands] = /^run(-script)?$/.test(first) ? rest : [first, ...rest];
    const manifest = parseIfIntact(readInRoot('package.json', setting));
    const scripts = isObject(manifest) && isObject(manifest.scripts) ? manifest.scripts : {};
    const texts = [`pre${name}`, name, `post${name}`]
      .map((key) => scripts[key])
      .filter((one) => typeof one === 'string');
    return texts.length > 0 ? { text: texts.join(' && '), operands } : undefined;
  }
  const isRead = isShell(path) || path === 'source' || path === '.';
  if (!isRead && !path.includes('/')) return undefined;
  const file = isRead ? first : path;
  const at = (name: string): string => resolve(setting.directory, name);
  const writer = setting.earlier.findLast(({ writes }) => writes.some(({ text }) => at(text) === at(file)));
  const text = writer ? writer.input : readInRoot(file, setting);
  if (!text || text.length > maxScriptLength || !(isRead || /^#!.*\b(ba|da|z)?sh\b/.test(text))) return undefined;
  const stopsAtFailure = isRead ? args.some((arg) => /^-[a-z]*e/.test(arg)) : /^#!.* -[a-z]*e/.test(text);
  return {
    text: (stopsAtFailure ? 'set -e\n' : '') + text.replace(/^\s*#.*/gm, ''),
    operands: isRead ? rest : args.filter((arg) => !isFlag(arg)),
  };
}

/** The rules of a makefile that `make …` starts from, each with what it depends on and its recipe. */
export function rulesOf(words: string[], setting: Setting): string[] {
  const [path = '', ...args] = innerCommand(words);
  const makefile = /^g?make$/.test(programName(path)) ? readInRoot('Makefile', setting) : undefined;
  const rules = [...(makefile ?? '').matchAll(/^(\w[\w./-]*) *:(?!=).*(\n\t.*)*/gm)];
  const targets = operandsIn(args).filter((arg) => !arg.includes('='));
  const starts = targets.length > 0 ? rules.filter(([, target = '']) => targets.includes(target)) : rules.slice(0, 1);
  return starts.map(([rule]) => rule);
}

/** This is read outside the sandbox, and its commands may be shown. */
export function readInRoot(name: string, { root, directory }: Setting): string | undefined {
  const file = nearestRealPath(directory, name);
  return isInside(nearestRealPath(root, '.'), file) ? readTextIfFile(file) : undefined;
}
