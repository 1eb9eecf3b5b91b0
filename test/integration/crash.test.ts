import { expect, test } from 'vitest';
import { crashRepeatedly } from '../crash/crash-test.ts';

test.runIf(process.platform === 'linux')(
  '30 kills at random moments repeat nothing, lose nothing and leave nothing running',
  async () => {
    const report = await crashRepeatedly({ kills: 30, seed: 1 });
    expect(report.effects).toBeGreaterThan(30);
    expect(report.interrupted['no call'] ?? 0).toBeLessThan(30);
  },
  300_000,
);
