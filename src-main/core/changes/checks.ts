import { resolve } from 'node:path';
import type { PlannedCheck } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { isReading, readOnlyUse } from '../policy/commands/read-only.ts';
import { looseWords } from '../policy/rules.ts';
import { parseBash } from '../syntax/parse-bash.ts';
import { parsePowerShell } from '../syntax/parse-powershell.ts';
import { literal, newPart, type Part, wordsOf } from '../syntax/parts.ts';
import { innerCommand } from '../syntax/programs.ts';
import { workspacePath } from '../workspace/paths.ts';
import { checkNameOf, isTaskName } from './runners.ts';
import { inlineScriptOf, type Setting, storedScriptOf } from './scripts.ts';

export interface CommandLine {
  command: string;
  shell: 'bash' | 'powershell';
  cwd: string;
  /** How many other shells it is the script of, as in `bash -c '…'`. */
  depth?: number;
  /** The checks so far. Among them may be a command that only its output showed to be one. */
  known?: string[];
}

const maxDepth = 4;
/** `! npm test`, `if npm test`, `while npm test` or `npm test &`: the line's exit code is then not the check's. */
const turnsResult = /(^|[;&|({\n])\s*(!|if|elif|while|until)\s|(?<![&>|<])&(?![&>])/;
/** From `<<'EOF'` to the line `EOF`. The rest of its first line is the second group. */
const hereDocuments = /<<-?\s*['"]?(\w+)['"]?([^\n]*)\n[\s\S]*?(\n\s*\1\b|$)/g;
const quotedText = /'[^']*'|"(?:\\.|[^"\\])*"/g;
/** `(npm test | tail)`, but not `(npm test) | tail`. */
const pipeInSubshell = /\([^()]*(?<!\|)\|(?!\|)/;
/** These stop reading early, and the check that feeds them is then ended before it has a result. */
const cutsShort = /^(head|grep .*-\w*[qm]|sed .*q)/;
/** These can end a line early with no failure, or take the place of the shell's own watch. */
const evadesWatch = /\b(exit|return|exec|break|continue|trap)\b/;
const onlyPrints = /^(echo|printf|tail|head|cat|grep|wc|tee|true)$/;
/** Scripts that start a server or set things up build too, so only their tests count. */
export const runsTests =
  /test|spec|e2e|jest|mocha|jasmine|phpunit|cypress|pester|\b(ava|tap|tox|nox|nose2|bats|pest)\b/;
/** A script with one of these may well hand a failure on, in a way that is not followed here. */
const mayPassFailureOn = /\$\?|PIPESTATUS|\b(exit|if|case|for|while|trap|wait|tap-\w+)\b|\(\)|\|\|(?!\s*(true|:|echo))/;

/** The checks that a command line runs. The project's own check command is one, whatever it is made of. */
export async function checksIn(line: CommandLine, root: string, checkCommand?: string): Promise<PlannedCheck[]> {
  const code = line.command.replace(hereDocuments, '$2').replace(quotedText, '""');
  const parsed = line.shell === 'bash' ? await parseBash(line.command) : parsePowerShell(line.command);
  const parts = parsed ?? guessParts(code);
  const isScript = line.depth !== undefined;
  const isTurned = turnsResult.test(code) || !parsed;
  // Belay's own shell reports each stage of a pipeline. Any other gives only the code of the last.
  const hidesStages = (isScript || pipeInSubshell.test(code)) && !/set (-\w+ )*-\w*o pipefail/.test(code);
  const watchesStages = line.shell === 'bash' && !isScript && !/[({]/.test(code);
  const stopsAtFailure = isScript && /^\s*set -(\w*e|o errexit)/m.test(code) && !/set \+\w*e/.test(code);
  const checks: PlannedCheck[] = [];
  let directory = line.cwd;
  for (const [index, part] of parts.entries()) {
    const words = wordsOf(part);
    if ((words[0] === 'cd' || words[0] === 'pushd') && words[1]) directory = resolve(directory, words[1]);
    const found = await checksOfPart(part, { root, directory, earlier: parts.slice(0, index) }, line);
    if (found.length === 0) continue;
    const later = parts.filter(({ isNested }, at) => at > index && !isNested);
    const before = parts.slice(0, index + 1).findLast(({ after }) => after !== '|')?.after;
    // In `pytest | tail; git status` the check is sure to run, and the shell reports its stage if it fails.
    const isReported = watchesStages && before === ';' && feedsOnlyPassers(later);
    const endsScript = stopsAtFailure && later.find(({ after }) => after !== '|')?.after === ';';
    const isHidden =
      isTurned ||
      part.isNested ||
      (hidesStages && later[0]?.after === '|') ||
      before === '||' ||
      (!isReported &&
        !endsScript &&
        later.some(({ after, text }) => after === ';' || after === '||' || (after === '|' && cutsShort.test(text))));
    const isWatched =
      watchesStages &&
      !(isTurned || part.isNested || evadesWatch.test(code)) &&
      before !== '||' &&
      !later.some(({ after, text }) => after === '|' && cutsShort.test(text));
    const isLast = later.every(changesNoFile);
    for (const check of found) {
      checks.push({
        name: check.name,
        text: check.text,
        exit_code_hidden: isHidden || check.exit_code_hidden,
        is_watched: (isHidden && isWatched && !check.exit_code_hidden) || undefined,
        is_last: (isLast && check.is_last) || undefined,
      });
    }
  }
  if (line.command.trim() !== checkCommand?.trim()) return checks;
  const names = checks.length > 0 ? checks.map(({ name }) => name) : [oneLine(line.command, 300)];
  return names.map((name) => ({ name, is_last: true }));
}

/** The check that one command is, or those in the script that it runs. */
async function checksOfPart(part: Part, setting: Setting, { depth = 0, known }: CommandLine): Promise<PlannedCheck[]> {
  const { root, directory } = setting;
  const inScript = async (command: string): Promise<PlannedCheck[]> =>
    depth < maxDepth ? checksIn({ command, shell: 'bash', cwd: directory, depth: depth + 1 }, root) : [];
  const inline = inlineScriptOf(part);
  if (inline) return inScript(inline);

  const words = wordsOf(part);
  const { text = '', operands = [] } = storedScriptOf(words, setting) ?? {};
  const tests = text ? (await inScript(text)).filter(({ name }) => runsTests.test(name)) : [];
  const name = checkNameOf(words);
  if (!name && known?.includes(nameOfRun(part))) return [{ name: nameOfRun(part), is_last: true }];
  // `./dev.sh up` need not run what `./dev.sh test` does.
  if (!name) return operands.length === 0 || operands.some(isTaskName) ? tests : [];
  const place = workspacePath(root, directory);
  const hidesFailure = tests.some(({ exit_code_hidden }) => exit_code_hidden) && !mayPassFailureOn.test(text);
  return [
    {
      name: oneLine(place === '.' ? name : `${name} (in ${place})`, 300),
      text: oneLine(part.text, 300),
      exit_code_hidden: hidesFailure || undefined,
      is_last: true,
    },
  ];
}

/** For a command that no known runner names. */
export function nameOfRun(part: Part): string {
  return oneLine([...innerCommand(wordsOf(part)), part.input ?? ''].join(' '), 300);
}

/** Of a line that cannot be read with certainty, whatever looks like a command. */
function guessParts(code: string): Part[] {
  return code.split(/[\n;&|(){}]+/).map((text) => {
    const words = looseWords(text.replace(/^\s*(!|if|then|else|do)\s|\d*[<>].*/g, ''));
    return newPart(text, { words: words.map(literal) });
  });
}

/** A check before such a command has still seen the last of the line's changes. */
function changesNoFile(part: Part): boolean {
  const words = wordsOf(part);
  return part.writes.length === 0 && (onlyPrints.test(words[0] ?? '') || isReading(readOnlyUse(words)));
}

/** Whether `later` begins with the rest of a pipeline, all of whose stages read to the end and then succeed. */
function feedsOnlyPassers(later: Part[]): boolean {
  const end = later.findIndex(({ after }) => after !== '|');
  const stages = end < 0 ? later : later.slice(0, end);
  return stages.length > 0 && stages.every(({ text }) => /^(tail|cat|tee)\b/.test(text));
}
