import { type Attempt, measures, total } from './attempt.ts';

/** One row of figures, for one attempt or the sum of several. */
function figures(attempts: Attempt[]) {
  const usage = attempts.flatMap((attempt) => attempt.usage);
  const sum = (name: 'steps' | 'fallbacks' | 'seconds') => attempts.reduce((all, attempt) => all + attempt[name], 0);
  const measured = (measure: keyof typeof measures, format = (amount: number) => amount.toLocaleString('en')) => {
    const known = usage.filter((request) => typeof measures[measure](request) === 'number').length;
    if (known === usage.length) return format(total(usage, measure));
    return known === 0 ? 'unknown' : `≥ ${format(total(usage, measure))}`;
  };
  return {
    Solved: `${attempts.filter(({ failure }) => failure === null).length}/${attempts.length}`,
    Steps: sum('steps'),
    Fallbacks: sum('fallbacks'),
    'Tokens in': measured('input'),
    Cached: measured('cached'),
    'Tokens out': measured('output'),
    Cost: measured('usd', (amount) => `$${amount.toFixed(4)}`),
    Time: `${sum('seconds').toFixed(1)} s`,
  };
}

/** A Markdown table: each attempt, then each mode's sum over the tasks that every mode got to. */
export function report(attempts: Attempt[], modes: string[]) {
  const shared = attempts.filter(({ task }) => attempts.filter((other) => other.task === task).length === modes.length);
  const rows = [
    ...attempts.map((attempt) => ({ Task: attempt.task, Mode: attempt.mode, ...figures([attempt]) })),
    ...modes.map((Mode) => ({ Task: 'all', Mode, ...figures(shared.filter(({ mode }) => mode === Mode)) })),
  ];
  const cells = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(String))];
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  return cells
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
