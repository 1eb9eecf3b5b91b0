// npm run test:crash -- [KILLS] [SEED] [sandboxed]
import { crashRepeatedly } from './crash-test.ts';
import { crashAndUndo } from './undo-crash-test.ts';

const sandboxed = process.argv.includes('sandboxed');
const [kills = 1000, seed = 1] = process.argv.slice(2, sandboxed ? -1 : undefined).map(Number);
const report = await crashRepeatedly({
  kills,
  seed,
  sandboxed,
  onSession: (done) => process.stderr.write(`\r${done} kills`),
});
const rounds = Math.ceil(kills / 10);
const undo = await crashAndUndo({ rounds, seed, onRound: (done) => process.stderr.write(`\r${done} rounds of undo`) });
console.log(`\n${JSON.stringify({ ...report, undo }, null, 2)}`);
