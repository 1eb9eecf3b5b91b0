import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'cyan' | 'yellow';

/** For stderr. `hasColors` knows of NO_COLOR and of terminals that have none. */
export function paint(style: Style, text: string): string {
  return process.stderr.isTTY && process.stderr.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

export function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

const diffStyles: Record<string, Style> = { '+': 'green', '-': 'red' };

export function paintDiff(diff: string): string {
  return diff.replace(/^[-+@].*/gm, (line) => paint(diffStyles[line.charAt(0)] ?? 'dim', line));
}
