import { expect, test } from 'vitest';
import { crashRepeatedly } from '../crash/crash-test.ts';
import { crashAndUndo } from '../crash/undo-crash-test.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';

test.runIf(process.platform === 'linux')(
  '30 kills at random moments repeat nothing, lose nothing and leave nothing running',
  async () => {
    const report = await crashRepeatedly({ kills: 30, seed: 1 });
    expect(report.effects).toBeGreaterThan(30);
    expect(report.interrupted['no call'] ?? 0).toBeLessThan(30);
  },
  300_000,
);

test.runIf(bubblewrapWorks)(
  'so do 10 kills inside the sandbox',
  async () => {
    const report = await crashRepeatedly({ kills: 10, seed: 1, sandboxed: true });
    expect(report.effects).toBeGreaterThan(10);
  },
  300_000,
);

test.runIf(process.platform === 'linux')(
  'after a kill in a turn of shell work and another in its undo, one more undo restores everything',
  async () => {
    const report = await crashAndUndo({ rounds: 6, seed: 1 });
    expect(report.changedNothing).toBeLessThan(6);
  },
  300_000,
);
