import type { Node } from 'web-tree-sitter';
import type { Loop, Word } from './parts.ts';

/** `for name in `, with a name that no program takes for a setting. */
const loopStart = /^for[ \t]+((?!npm_|\w*proxy)[a-z]\w*)[ \t]+in(?=[ \t])/;
/** A stretch of text in single quotes, in double quotes, or in none. */
const stretch = /'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^'"\\]|\\.)+/gs;
/** An escape, `$$`, `${name}` or `$name`. */
const expansion = /\\.|\$\$|\$\{(\w+)\}|\$(\w+)/gs;

/** A `for` over plain words, or undefined for any other. */
export function readLoop(node: Node, plainWord: (text: string) => Word | undefined): Loop | undefined {
  const [start, variable] = loopStart.exec(node.text) ?? [];
  const values = node.childrenForFieldName('value').map(({ text }) => text);
  const items = values.map(plainWord);
  if (!start || !variable || !items.every((item) => item !== undefined)) return undefined;
  let rest = node.text.slice(start.length);
  for (const value of values) {
    const [gap] = /^[ \t]+/.exec(rest) ?? [];
    if (!gap || !rest.startsWith(value, gap.length)) return undefined;
    rest = rest.slice(gap.length + value.length);
  }
  const [, body] = /^[ \t]*[;\n]\s*do(\s.*[\s;])done$/s.exec(rest) ?? [];
  if (!body) return undefined;
  // A quote in a comment is none, the lines of a here-document are gone, and an inner loop could set the variable.
  const unquoted = body.replace(stretch, (text) => (/^['"]/.test(text) ? '' : text));
  return new RegExp(`#|<[<&]|\\bfor\\s+${variable}\\b`).test(unquoted) ? undefined : { items, variable, body };
}

/** The loop's body with `value` written in place of its variable. Where bash would split or expand it, the variable stays. */
export function bodyFor({ body, variable }: Loop, value: string): string {
  return body.replace(stretch, (text) => {
    if (text.startsWith("'")) return text;
    return text.replace(expansion, (written, braced?: string, plain?: string) => {
      if ((braced ?? plain) !== variable) return written;
      // The empty quotes keep it apart from a name before it, as in "$a$b".
      if (text.startsWith('"')) return `""${value.replace(/[$`"\\]/g, '\\$&')}`;
      return /^[^\s'*?[\\(]+$/.test(value) ? `'${value}'` : written;
    });
  });
}
