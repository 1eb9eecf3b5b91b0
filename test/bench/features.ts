import { parseArgs } from 'node:util';
import { features } from './features/features.ts';
import { type FrontEnd, frontEnds, withStage } from './features/front-ends.ts';
import { describeMachine } from './machine.ts';
import { figure, median, printTable, times } from './report.ts';

// Each feature in each front end, at one size and at ten times that. It needs `npm run build`.

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '1' },
    /** Patterns for the rows and for the columns, as in `--only fetch --in ACP`. */
    only: { type: 'string', default: '' },
    in: { type: 'string', default: '' },
  },
});
const columns = frontEnds.filter((name) => new RegExp(values.in, 'i').test(name));
const rows: string[][] = [];

for (const { name, size, where = frontEnds, measure } of features) {
  if (!new RegExp(values.only, 'i').test(name)) continue;
  const sizes = [size, size * 10];
  const samples = new Map<string, { frontEnd: FrontEnd; size: number; ms: number }[]>();
  for (let run = 0; run < Number(values.runs); run++) {
    for (const frontEnd of columns.filter((column) => where.includes(column))) {
      for (const size of sizes) {
        const figures = await withStage(frontEnd, (open) => measure(size, open, frontEnd));
        console.error(
          `${Math.round(process.uptime())} s: ${name}, ${frontEnd}, ${size}:`,
          Object.values(figures).map(figure).join(', '),
        );
        for (const [label, ms] of Object.entries(figures)) {
          samples.set(label, [...(samples.get(label) ?? []), { frontEnd, size, ms }]);
        }
      }
    }
  }
  for (const [label, all] of samples) {
    const cells = columns.map((column) => {
      const [small, large] = sizes.map((size) =>
        median(all.flatMap((one) => (one.frontEnd === column && one.size === size ? one.ms : []))),
      );
      return small ? `${figure(small)} / ${figure(large)} (${times(large / small)})` : '';
    });
    rows.push([label.replace('#', sizes.map(figure).join(' / ')), ...cells]);
  }
}

console.log(`${describeMachine()}. Medians of ${values.runs}.\n`);
printTable(['Small / large, ms', ...columns], rows);
