export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export const figure = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
export const times = (ratio: number) => `${ratio.toFixed(2)}x`;

export function verdict(value: number, most: number, unit = 'x') {
  return `${most}${unit} or less: ${value <= most ? 'met' : '**missed**'}`;
}

/** Prints a Markdown table. Progress goes to stderr, so stdout can be pasted as it is. */
export function printTable(header: string[], rows: string[][]) {
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`${lines.join('\n')}\n`);
}
