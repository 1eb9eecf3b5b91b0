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
import { recipesOf, type Setting, storedScriptOf } from './scripts.ts';

// People go on editing while tests run. The system does not say who wrote a file, but a command's words say what it can.

const changesWhatItNames = /^(sed|tee|cat|cp|mv|rm|touch|chmod|printf)$/;
const changesNoFile = /^(mkdir|export|set|wait|source|\.)$/;
/** `--fix`, `jest -u`, `npm run format` and the like, but not `format:check`. */
const rewritesSource =
  /--(fix|write|apply|bless|update|snapshot-update)|(^|\s)-u\b|\bsed -i|UPDATE\w*=|(?<![-/.])\b(fix|format|fmt|gofmt|black|isort|gen|generate|codegen)\b(?![:_-]check|[^;&|\n]*--check)/;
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
    if (!kind || !files || (kind === 'check' && isFixer(part, setting))) return undefined;
    kinds.add(kind);
    for (const file of files.filter((name) => !isFlag(name))) named.add(workspacePath(root, resolve(directory, file)));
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

/** Whether a check is meant to rewrite source, by its own words or those of the scripts behind it. */
function isFixer(part: Part, setting: Setting): boolean {
  const texts = new Set([part.text]);
  for (const text of texts) {
    if (rewritesSource.test(text) || texts.size > maxScripts) return true;
    for (const words of text === part.text ? [wordsOf(part)] : text.split(/[\n;&|]+/).map(looseWords)) {
      for (const inner of [storedScriptOf(words, setting)?.text ?? '', ...recipesOf(words, setting)]) texts.add(inner);
    }
  }
  return false;
}
