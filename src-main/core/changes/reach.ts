import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Reach } from '#shared/events/index.ts';
import type { AccessOf } from '../policy/access.ts';
import { isReading, readOnlyUse } from '../policy/commands/read-only.ts';
import { isFlag, looseWords } from '../policy/rules.ts';
import { expandAll } from '../syntax/expand.ts';
import { parseBash } from '../syntax/parse-bash.ts';
import { parsePowerShell } from '../syntax/parse-powershell.ts';
import { type Part, wordsOf } from '../syntax/parts.ts';
import { installsPackages } from '../syntax/programs.ts';
import { workspacePath } from '../workspace/paths.ts';
import { checkNameOf } from './runners.ts';
import { readInRoot, rulesOf, type Setting, storedScriptOf } from './scripts.ts';

// People go on editing while tests run. The system does not say who wrote a file, but a command's words say what it can.

const changesWhatItNames = /^(sed|tee|cat|cp|mv|rm|touch|chmod|printf)$/;
const changesNoFile = /^(mkdir|export|set|wait|source|\.)$/;
/** `--fix`, `jest -u`, `npm run format` and the like, but not `format:check`. */
const rewritesSource =
  /--(fix|write|apply|bless|update|snapshot-update|auto-?correct|(force-)?regen)|(^|\s)-(u|update)\b|rubocop.* -[aA]\b|\bsed -i|UPDATE\w*=|(?<![-/.])\b(fix|format|fmt|gofmt|black|isort|gen|generate|codegen)\b(?![:_-]check|[^;&|\n]*--check)/;
/** `-o a.js`, `> a.js`, `outDir: 'lib'` or `writeFileSync('a.js'`, or else a makefile's target that is a file. */
const output =
  /(?:\s-o\s|\s>>?\s|\bout-?(?:dir|file|put)?["']?\s*[\s:=]|\bwriteFile(?:Sync)?\()\s*["']?([\w./-]+)|^([\w/-]+\.[\w.]+) *:.*\n\t/gim;
const ownProgram = /(?<=\b(node|tsx|python3?) )[\w./-]+\.\w+/g;
/** The files that say where a build goes, and the programs that read them. */
const configs = {
  Makefile: /\bg?make\b/,
  'tsconfig.json': /\btsc\b/,
  'vite.config.ts': /\bvite build/,
  'vite.config.js': /\bvite build/,
};
const maxNamed = 200;
const maxScripts = 20;

/** What a command line can have written in the root. Undefined where that is anything. */
export async function reachOf(
  line: Pick<AccessOf<'command'>, 'command' | 'shell' | 'cwd' | 'redefined'>,
  root: string,
  isCheckCommand = false,
): Promise<Reach | undefined> {
  const parts = line.shell === 'bash' ? await parseBash(line.command) : parsePowerShell(line.command);
  if (!parts) return undefined;
  const named = new Set<string>();
  const kinds = new Set<Kind>();
  let directory = line.cwd;
  for (const [index, part] of parts.entries()) {
    const words = wordsOf(part);
    const kind = kindOf(part, isCheckCommand);
    const setting = { root, directory, earlier: parts.slice(0, index) };
    const files = expandAll([...part.writes, ...(kind === 'edit' ? part.words.slice(1) : [])], directory);
    const outputs = kind === 'check' ? outputsOf(part, setting) : [];
    if (!kind || !files || !outputs) return undefined;
    kinds.add(kind);
    for (const file of [...files, ...outputs].filter((name) => !isFlag(name))) {
      named.add(workspacePath(root, resolve(directory, file)));
    }
    if (words[0] === 'cd' && words[1]) directory = resolve(directory, words[1]);
  }
  if (kinds.has('check') || kinds.has('install')) {
    return named.size > maxNamed ? undefined : { named: [...named], ...(kinds.has('install') && { installs: true }) };
  }
  const programs = parts.flatMap((part) => wordsOf(part).slice(0, 1));
  if (named.size > 0 || kinds.has('edit') || kinds.has('other') || (await line.redefined(programs)).length > 0) {
    return undefined;
  }
  // Git may start a helper of the project's.
  return programs.includes('git') ? {} : { nothing: true };
}

type Kind = 'read' | 'check' | 'install' | 'edit' | 'other';

function kindOf(part: Part, isCheckCommand: boolean): Kind | undefined {
  const words = wordsOf(part);
  const [name = ''] = words;
  if (part.isNested) return undefined;
  if (checkNameOf(words)) return 'check';
  if (installsPackages(words)) return 'install';
  if (part.unclear) return undefined;
  if (isReading(readOnlyUse(words))) return 'read';
  if (changesWhatItNames.test(name)) return 'edit';
  if (isCheckCommand) return 'check';
  // Of the scripts that a shell may take in, only a virtual environment's is known.
  return changesNoFile.test(name) && (!/^(source|\.)$/.test(name) || words[1]?.endsWith('/activate'))
    ? 'other'
    : undefined;
}

/** A check's own words, and those of the scripts behind it. Undefined if there are too many. */
function scriptsBehind(part: Part, setting: Setting): string[] | undefined {
  const texts = new Set([part.text]);
  for (const text of texts) {
    if (texts.size > maxScripts) return undefined;
    for (const words of text === part.text ? [wordsOf(part)] : text.split(/[\n;&|]+/).map(looseWords)) {
      for (const inner of [storedScriptOf(words, setting)?.text ?? '', ...rulesOf(words, setting)]) texts.add(inner);
    }
  }
  return [...texts];
}

/** What a check puts out, as far as its scripts and the files behind them say. Undefined if it is meant to rewrite source. */
function outputsOf(part: Part, setting: Setting): string[] | undefined {
  const scripts = scriptsBehind(part, setting);
  if (!scripts || scripts.some((text) => rewritesSource.test(text))) return undefined;
  const text = scripts.join('\n');
  const files = [
    ...(text.match(ownProgram) ?? []),
    ...Object.entries(configs).flatMap(([name, user]) => (user.test(text) ? name : [])),
  ];
  const sources = [text, ...files.map((name) => readInRoot(name, setting) ?? '')];
  return sources
    .flatMap((source) => [...source.matchAll(output)].flatMap((match) => match[1] ?? match[2] ?? []))
    .filter((name) => /\w/.test(name) && existsSync(resolve(setting.directory, name)));
}
