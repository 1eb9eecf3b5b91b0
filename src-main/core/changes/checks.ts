import { resolve } from 'node:path';
import type { PlannedCheck } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { isReading, readOnlyUse } from '../policy/commands/read-only.ts';
import { parseBash } from '../syntax/parse-bash.ts';
import { parsePowerShell } from '../syntax/parse-powershell.ts';
import { type Part, wordsOf } from '../syntax/parts.ts';
import { workspacePath } from '../workspace/paths.ts';
import { checkNameOf, scriptIn } from './runners.ts';

export interface CommandLine {
  command: string;
  shell: 'bash' | 'powershell';
  cwd: string;
  /** It is the script of another shell, as in `bash -c '…'`. */
  isScript?: boolean;
}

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

/** The checks that a command line runs. The project's own check command is one, whatever it is made of. */
export async function checksIn(line: CommandLine, root: string, checkCommand?: string): Promise<PlannedCheck[]> {
  const parts = (line.shell === 'bash' ? await parseBash(line.command) : parsePowerShell(line.command)) ?? [];
  const code = line.command.replace(hereDocuments, '$2').replace(quotedText, '""');
  const isTurned = turnsResult.test(code);
  // Belay's own shell reports each stage of a pipeline. Any other gives only the code of the last.
  const hidesStages = (line.isScript || pipeInSubshell.test(code)) && !/set -\w*o pipefail/.test(code);
  const watchesStages = line.shell === 'bash' && !line.isScript && !/[({]/.test(code);
  const checks: PlannedCheck[] = [];
  let directory = line.cwd;
  for (const [index, part] of parts.entries()) {
    const words = wordsOf(part);
    if ((words[0] === 'cd' || words[0] === 'pushd') && words[1]) directory = resolve(directory, words[1]);
    const script = scriptIn(words);
    const name = checkNameOf(words);
    const place = workspacePath(root, directory);
    const own: PlannedCheck[] = name
      ? [
          {
            name: oneLine(place === '.' ? name : `${name} (in ${place})`, 300),
            text: oneLine(part.text, 300),
            is_last: true,
          },
        ]
      : [];
    const found = script
      ? await checksIn({ command: script, shell: 'bash', cwd: directory, isScript: true }, root)
      : own;
    if (found.length === 0) continue;
    const later = parts.filter(({ isNested }, at) => at > index && !isNested);
    const before = parts.slice(0, index + 1).findLast(({ after }) => after !== '|')?.after;
    // In `pytest | tail; git status` the check is sure to run, and the shell reports its stage if it fails.
    const isReported = watchesStages && before === ';' && feedsOnlyPassers(later);
    const isHidden =
      isTurned ||
      part.isNested ||
      (hidesStages && later[0]?.after === '|') ||
      before === '||' ||
      (!isReported &&
        later.some(({ after, text }) => after === ';' || after === '||' || (after === '|' && cutsShort.test(text))));
    const isWatched =
      watchesStages &&
      !(isTurned || script || part.isNested || evadesWatch.test(code)) &&
      before !== '||' &&
      !later.some(({ after, text }) => after === '|' && cutsShort.test(text));
    const isLast = later.every(changesNoFile);
    for (const check of found) {
      checks.push({
        name: check.name,
        text: check.text,
        exit_code_hidden: isHidden || check.exit_code_hidden,
        is_watched: (isHidden && isWatched) || undefined,
        is_last: (isLast && check.is_last) || undefined,
      });
    }
  }
  if (line.command.trim() !== checkCommand?.trim()) return checks;
  const names = checks.length > 0 ? checks.map(({ name }) => name) : [oneLine(line.command, 300)];
  return names.map((name) => ({ name, is_last: true }));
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
