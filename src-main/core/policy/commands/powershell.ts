import { literal, type Part } from './parts.ts';
import type { Reading } from './read-only.ts';

/** An operator, a quoted string with nothing to expand or escape, or a plain word. */
const token = /[ \t]*(?:(&&|[;|\n]|\r\n)|(?:'([^'"]+)'|"([^"'$`]+)"|([\w./\\:*=-][\w./\\:*=~^-]*))(?=[\s;|&]|$))/gy;

/** Each cmdlet with its aliases, and the parameters that it may have. */
const cmdlets: Record<string, string> = {
  'get-childitem gci ls dir': '-path -literalpath -recurse -depth -name -file -directory -force -filter',
  'get-content gc cat type': '-path -literalpath -totalcount -head -tail -raw',
  'select-string sls': '-path -literalpath -pattern -simplematch -casesensitive',
  'set-location cd': '-path -literalpath',
  'test-path': '-path -literalpath',
  'get-location pwd': '',
  'select-object select': '-first -last -skip -unique',
  'measure-object measure': '-line -word -character',
  'write-output echo': '',
};

/** Only plain words joined by `;`, `&&` and pipes are understood. Anything more gives undefined. */
export function parsePowerShell(command: string): Part[] | undefined {
  const source = command.trim();
  const tokens = [...source.matchAll(token)];
  // PowerShell takes typographic quotes and dashes for the plain ones, and a closing \" garbles a program's arguments.
  if (tokens.map(([text]) => text).join('') !== source || /[\u2013-\u201f]|\\['"]/.test(source)) return undefined;
  const parts: Part[] = [{ text: '', after: ';', words: [], reads: [], writes: [] }];
  for (const [text, operator, single, double, plain] of tokens) {
    const last = parts.at(-1);
    if (operator) {
      const after = operator === '&&' || operator === '|' ? operator : ';';
      if (last?.text) parts.push({ text: '', after, words: [], reads: [], writes: [] });
    } else if (last) {
      last.text = (last.text + text).trim();
      last.words.push(literal(single ?? double ?? plain ?? ''));
    }
  }
  return parts.filter(({ text }) => text);
}

export function readCmdlet([name = '', ...args]: string[], isPiped: boolean): Reading | undefined {
  const entry = Object.entries(cmdlets).find(([names]) => names.split(' ').includes(name.toLowerCase()));
  if (!entry) return undefined;
  const [names, parameters] = entry;
  const flags = args.filter((arg) => arg.startsWith('-'));
  const paths = args.filter((arg) => !arg.startsWith('-'));
  if (!flags.every((flag) => parameters.split(' ').includes(flag.toLowerCase()))) return undefined;
  // `env:` and the like are drives too, and cmdlets expand a tilde even in quotes.
  if (paths.some((path) => /^~|:/.test(path.replace(/^[a-z]:[\\/]/i, '')))) return undefined;
  // Files that come from a wildcard or a pipe are not known.
  const showsContent = /^(get-content|select-string)/.test(names);
  if (showsContent && (isPiped || paths.some((path) => /[*?[]/.test(path)))) return undefined;
  if (!names.startsWith('set-location')) return { paths: ['.', ...paths] };
  return paths.length === 1 && !isPiped && !/[*?[]/.test(paths.join()) ? { paths, movesTo: paths[0] } : undefined;
}
