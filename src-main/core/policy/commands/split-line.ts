import { parseBash } from '../../syntax/parse-bash.ts';
import type { Part } from '../../syntax/parts.ts';

export interface Piece {
  command: string;
  /** The operator before it. A line break counts as `;`. */
  after: '&&' | ';';
}

/** These act on the rest of their line, as `set -e` and `exit` do. */
const steersLine = /^(set|exit|return|exec|trap)$/;
/** `$?` and a job's `&` would mean something else in a piece. */
const spansLine = /\$\{?(\?|PIPESTATUS)|(?<![&>|<])&[ \t]*$/m;
const maxOperators = 100;

/**
 * Cuts a line into as few pieces as `fits` accepts, which run in turn do what the line does. `npm test && git commit`
 * can be cut at its `&&`, and `(npm test && git commit)` cannot, which gives undefined.
 */
export async function splitLine(
  command: string,
  fits: (command: string) => Promise<boolean>,
): Promise<Piece[] | undefined> {
  if (spansLine.test(command)) return undefined;
  const pieces: Piece[] = [];
  let start = 0;
  for (const { from, to, after, hasAlternative } of await statementsIn(command)) {
    const last = pieces.at(-1);
    const joined = command.slice(start, to).trim();
    // What follows a `;` or a `||` runs after a failure too, so it cannot be in a piece that a failure skips.
    const isSkippedWith = last?.after === '&&' && after === ';';
    if (last && !isSkippedWith && (await fits(joined))) last.command = joined;
    else {
      start = from;
      pieces.push({ command: command.slice(from, to).trim(), after });
      if (!(await fits(command.slice(from, to)))) return undefined;
    }
    if (hasAlternative && pieces.at(-1)?.after === '&&') return undefined;
  }
  return pieces.length > 0 ? pieces : undefined;
}

interface Statement {
  from: number;
  to: number;
  after: Piece['after'];
  hasAlternative: boolean;
}

/** The stretches between the line's own `&&` and `;`. An operator is its own if the text before it reads the same alone. */
async function statementsIn(command: string): Promise<Statement[]> {
  const parts = await parseBash(command);
  const operators = [...command.matchAll(/&&|;|\n|$/g)];
  if (!parts || operators.length > maxOperators || parts.some(({ words }) => steersLine.test(words[0]?.text ?? '')))
    return [];
  const statements: Statement[] = [];
  let next: Pick<Statement, 'from' | 'after'> = { from: 0, after: ';' };
  let count = 0;
  for (const { 0: operator, index: to } of operators) {
    const text = command.slice(next.from, to);
    const own = text.endsWith('\\') ? undefined : await parseBash(text);
    if (!own?.length || !own.every((part, at) => isSame(part, parts[count + at]))) continue;
    // The `;` of `npm test # then; more` is part of a comment.
    if (operator.trim() && /(^|\s)#.*$/.test(text)) continue;
    statements.push({ ...next, to, hasAlternative: own.some(({ after }) => after === '||') });
    count += own.length;
    next = { from: to + operator.length, after: operator === '&&' ? '&&' : ';' };
  }
  return count === parts.length ? statements : [];
}

function isSame(part: Part, other: Part | undefined): boolean {
  return part.text === other?.text && part.input === other.input;
}
