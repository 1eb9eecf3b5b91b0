import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { filesLeftOut } from './test/support/systems.ts';

/** Vitest starts with the largest files. The crash test is small but takes longest, and would end the run alone. */
class CrashTestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (moduleId.endsWith('/crash.test.ts') ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  assetsInclude: ['**/*.wasm'],
  test: {
    // Elsewhere, `npm run test:powershell` and `npm run test:wine` run the tests for Windows.
    include: [`test/{unit,integration${process.platform === 'win32' ? ',windows' : ''}}/**/*.test.ts`],
    exclude: filesLeftOut,
    globalSetup: ['test/support/install-bubblewrap.ts', 'test/support/temporary-folder.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Tests often wait for a child process. The default would leave a machine of two cores with one worker.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: CrashTestFirst },
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
