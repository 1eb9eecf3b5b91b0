import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.ts';

export default defineConfig({
  ...usual,
  test: { ...usual.test, include: ['test/sandbox/*.check.ts'], testTimeout: 600_000 },
});
