// The grammar misreads many here-documents, so they are cut out by bash's own rules before the rest is parsed.

export interface HereDocument {
  /** Where its `<<` was. */
  at: number;
  text: string;
  /** False when bash fills in variables. */
  isLiteral: boolean;
}

/** `<<'EOF'`, `<<-"EOF"`, `<<\EOF` or `<<EOF`, but not `3<<EOF`. */
const opening = /(?<![\d}])<<(-?)[ \t]*(?:'([^'\n]+)'|"([\w .-]+)"|\\(\w+)|(\w[\w.-]*))(?=[ \t\n;&|<>])/y;
/** What may follow on the same line, such as `> "a b" && ls`: nothing that could go on in the next. */
const restOfLine = /(?:[^'"\\`()<\n]|'[^'\n]*'|"[^"\\`(\n]*")*\n/y;

/**
 * Replaces the here-document at `at` with `<& 0`, which changes nothing, and blanks its lines. Every position stays.
 * Returns undefined where its end is not certain, or it runs commands.
 */
export function cutHereDocument(source: string, at: number): { code: string; document: HereDocument } | undefined {
  opening.lastIndex = at;
  const [operator, dash, single, double, escaped, plain] = opening.exec(source) ?? [];
  if (!operator) return undefined;
  restOfLine.lastIndex = at + operator.length;
  const [rest] = restOfLine.exec(source) ?? [];
  if (!rest) return undefined;

  const start = at + operator.length + rest.length;
  const delimiter = single ?? double ?? escaped ?? plain;
  const written = source.slice(start).split('\n');
  const lines = dash ? written.map((line) => line.replace(/^\t+/, '')) : written;
  const length = lines.indexOf(delimiter ?? '');
  if (length < 0) return undefined;
  const body = lines.slice(0, length);
  const text = body.join('\n');
  // Inside `$(…)`, bash also ends it at a line such as `EOF)`.
  if (body.some((line) => line.startsWith(delimiter ?? '') && line.includes(')'))) return undefined;
  if (plain && /\$[([]|`|\\$/m.test(text)) return undefined;

  const size = written.slice(0, length + 1).join('\n').length;
  const code = `${source.slice(0, at)}${'<&'.padEnd(operator.length - 1)}0${rest}${' '.repeat(size)}${source.slice(start + size)}`;
  return { code, document: { at, text, isLiteral: !plain || !/[$\\]/.test(text) } };
}

/** Whether `"$(cat <<'EOF' … )"` is just this text. Bash 3.2, as on macOS, takes a stray `)` in it for the end. */
export function isPlainArgument({ text, isLiteral }: HereDocument): boolean {
  return isLiteral && !(/[$`"]/.test(text) && text.replace(/(?<!\\)\([\w .,/-]*\)/g, '').includes(')'));
}
