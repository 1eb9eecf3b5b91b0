import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { FileRead } from '#shared/events/index.ts';
import { ifReadable } from '../platform/disk.ts';
import { decodeText } from '../platform/encoding.ts';
import { realPath } from '../platform/real-path.ts';
import { sha256 } from '../platform/text.ts';
import { expand } from '../syntax/expand.ts';
import { parseBash } from '../syntax/parse-bash.ts';
import type { Part } from '../syntax/parts.ts';
import { workspacePath } from '../workspace/paths.ts';

// Models read through the shell as often as through `read`. What they print that way is not a log, and is not shaped.

const printsFiles = 'cat|bat|nl|sed|head|tail|Get-Content|gc|type';
const printsOther = 'awk|jq|diff|[ef]?grep|rg|Select-String';
const gitPrints = 'diff|show|log|blame|grep';
const printer = new RegExp(`^(${printsFiles}|${printsOther}|git .*\\b(${gitPrints}))( |$)`, 'i');
const namesPrinter = new RegExp(`\\b(${printsFiles}|${printsOther}|${gitPrints})\\b`, 'i');
const filePrinter = new RegExp(`^(${printsFiles})$`, 'i');
const maxFileBytes = 4_000_000;

/** The simple commands of a command line that prints source, a diff or a search. Undefined for any other. */
export async function printingParts(command: string): Promise<Part[] | undefined> {
  // The grammar takes a while to load, and most commands do not need it.
  if (!namesPrinter.test(command)) return undefined;
  const parts = await parseBash(command);
  // In `npm test | tail`, what is printed is still a log.
  const prints = parts?.some(
    (part) =>
      part.after !== '|' && part.writes.length === 0 && printer.test([programOf(part), ...argumentsOf(part)].join(' ')),
  );
  return prints ? parts : undefined;
}

/** What `output` shows of the files that the command named. Only lines that are really there count. */
export function printedFiles(parts: Part[], output: string, cwd: string, workspace: string): FileRead[] {
  const outputLines = linesOf(output);
  // In `nl a.ts | sed -n 10,90p` the range and the file are in different commands, so every range is tried.
  const ranges = parts.flatMap(rangesOf);
  const shown = new Map<string, FileRead>();
  let directory = cwd;
  for (const part of parts) {
    if (programOf(part) === 'cd') directory = resolve(directory, argumentsOf(part)[0] ?? '');
    // A loop's files are named in its list.
    const named = filePrinter.test(programOf(part)) ? [...part.words.slice(1), ...part.reads] : part.loop?.items;
    for (const name of (named ?? []).flatMap((word) => expand(word, directory) ?? [])) {
      const file = ifReadable(() => loadFile(resolve(directory, name)));
      if (!file) continue;
      const { hash, lines } = file;
      const path = workspacePath(workspace, file.path);
      for (const [first = 1, wanted = Infinity] of [[], ...ranges]) {
        const last = Math.min(wanted, lines.length);
        if (!holdsLines(outputLines, lines.slice(first - 1, last))) continue;
        const isWhole = first === 1 && last === lines.length;
        shown.set(
          `${path} ${first}`,
          isWhole ? { path, hash } : { path, hash, lines: [first, last], line_count: lines.length },
        );
        if (isWhole) break;
      }
    }
  }
  return [...shown.values()];
}

function loadFile(named: string): { path: string; hash: string; lines: string[] } | undefined {
  const stats = statSync(named);
  // The system's own files, such as /proc/kmsg, have no size, and reading one can block for ever.
  if (!stats.isFile() || stats.size === 0 || stats.size > maxFileBytes) return undefined;
  const bytes = readFileSync(named);
  return { path: realPath(named), hash: sha256(bytes), lines: linesOf(decodeText(bytes).replace(/\r?\n$/, '')) };
}

/** `sed -n '10,90p;120,$p'`, `head -n 40` and `head -40` */
function rangesOf(part: Part): number[][] {
  const given = argumentsOf(part).join(' ');
  if (programOf(part) === 'head') return [[1, Number(/-n? ?(\d+)/.exec(given)?.[1] ?? 10)]];
  if (programOf(part) !== 'sed') return [];
  return [...given.matchAll(/([1-9]\d*),(\d+|\$) ?p/g)].map(([, first, last]) => [
    Number(first),
    Number(last) || Infinity,
  ]);
}

/** Whether `output` has `lines` one after another. Each may follow a line number, and the last may run into more text. */
function holdsLines(output: string[], lines: string[]): boolean {
  const isAt = (start: number): boolean =>
    lines.every((line, index) => {
      // The output is trimmed, so empty lines at the very end are missing from it.
      const printed = output[start + index] ?? '';
      if (index === 0 || index === lines.length - 1) return printed.includes(line);
      return printed === line || printed.replace(/^\s*\d+(\t|$)/, '') === line;
    });
  return lines.some(Boolean) && output.some((_, start) => isAt(start));
}

function linesOf(text: string): string[] {
  return text.split('\n').map((line) => line.trimEnd());
}

function programOf({ words }: Part): string {
  return basename(words[0]?.text ?? '');
}

function argumentsOf({ words }: Part): string[] {
  return words.slice(1).map(({ text }) => text);
}
