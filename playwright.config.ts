import { availableParallelism } from 'node:os';
import { defineConfig } from '@playwright/test';
import { screenIsVirtual } from './test/support/screen.ts';
import { filesLeftOut } from './test/support/systems.ts';

export default defineConfig({
  testDir: 'test/e2e',
  testIgnore: filesLeftOut,
  // Windows on a real screen share the keyboard focus, so they take turns. Virtual screens are one for each worker.
  workers: screenIsVirtual ? Math.min(availableParallelism() + 1, 8) : 1,
  globalSetup: './test/support/temporary-folder.ts',
  fullyParallel: true,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  reporter: 'list',
});
