import { ToolError } from '#shared/errors.ts';

export const interruptKey = '\x03';
/** A terminal that is reading by lines drops what goes beyond this. */
const maxLineBytes = process.platform === 'darwin' ? 1000 : 4000;
const namedKeys = new Map(
  Object.entries({
    enter: '\r',
    return: '\r',
    tab: '\t',
    space: ' ',
    esc: '\x1b',
    escape: '\x1b',
    backspace: '\x7f',
    up: '\x1b[A',
    down: '\x1b[B',
    right: '\x1b[C',
    left: '\x1b[D',
  }),
);

/** The keys to press for text from the model: named keys, such as `C-c` or `Down Enter`, or lines that end with Enter. */
export function keysFor(text: string): string {
  if (text.split('\n').some((line) => Buffer.byteLength(line) > maxLineBytes)) {
    throw new ToolError(`A terminal takes at most ${maxLineBytes} bytes a line. Put the text in a file.`);
  }
  return keysNamedBy(text) ?? `${text.replace(/\r?\n$/, '')}\n`.replace(/\r?\n/g, '\r');
}

/** Undefined unless every word is the name of a key. */
export function keysNamedBy(text: string): string | undefined {
  const words = text.trim().replace(/^(ctrl|control)[ +]+/i, 'C-');
  const keys = words.split(/ +/).map(keyNamed);
  return keys.includes(undefined) ? undefined : keys.join('');
}

function keyNamed(word: string): string | undefined {
  // `<Enter>`, `[Enter]` or `{ENTER}`
  const name = word.replace(/^[<[{](.+)[>\]}]$/, '$1');
  // `C-c`, `CTRL+C`, `Control-c` or `^C`
  const letter = /^(?:C-|\^)([a-zA-Z])$/.exec(name)?.[1] ?? /^(?:ctrl|control)[-+_]([a-z])$/i.exec(name)?.[1];
  if (letter) return String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
  if (name.length === 1 && name < ' ') return name;
  // A control character that was escaped once too often: `\x03` or `\u0003`.
  const code = /^\\(?:x|u00)([01][\da-f])$/i.exec(name)?.[1];
  if (code) return String.fromCharCode(Number.parseInt(code, 16));
  // In lower case, `up` and `return` are commands of a debugger.
  if (/^[a-z]+$/.test(word) && word !== 'enter') return undefined;
  return namedKeys.get(name.toLowerCase().replace(/^arrow[-_]?|[-_]?arrow$/, ''));
}
