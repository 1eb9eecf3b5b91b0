// npm run test:crash -- [KILLS] [SEED]
import { crashRepeatedly } from './crash-test.ts';

const [kills = 1000, seed = 1] = process.argv.slice(2).map(Number);
const report = await crashRepeatedly({ kills, seed, onSession: (done) => process.stderr.write(`\r${done} kills`) });
console.log(`\n${JSON.stringify(report, null, 2)}`);
