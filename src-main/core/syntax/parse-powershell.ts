import { literal, newPart, type Part } from './parts.ts';

/** An operator, a quoted string with nothing to expand or escape, or a plain word. */
const token = /[ \t]*(?:(&&|[;|\n]|\r\n)|(?:'([^'"]+)'|"([^"'$`]+)"|([\w./\\:*=-][\w./\\:*=~^-]*))(?=[\s;|&]|$))/gy;

/** Only plain words joined by `;`, `&&` and pipes are understood. Anything more gives undefined. */
export function parsePowerShell(command: string): Part[] | undefined {
  const source = command.trim();
  const tokens = [...source.matchAll(token)];
  // PowerShell takes typographic quotes and dashes for the plain ones, and a closing \" garbles a program's arguments.
  if (tokens.map(([text]) => text).join('') !== source || /[\u2013-\u201f]|\\['"]/.test(source)) return undefined;
  const parts = [newPart('')];
  for (const [text, operator, single, double, plain] of tokens) {
    const last = parts.at(-1);
    if (operator) {
      const after = operator === '&&' || operator === '|' ? operator : ';';
      if (last?.text) parts.push(newPart('', { after }));
    } else if (last) {
      last.text = (last.text + text).trim();
      last.words.push(literal(single ?? double ?? plain ?? ''));
    }
  }
  return parts.filter(({ text }) => text);
}
