import * as fc from 'fast-check';
import { afterAll, beforeEach } from 'vitest';
import { removeScratch, scratch } from './scratch.ts';
import { selectBySystem } from './systems.ts';

// Tests that run the core in their own process must neither read nor change the developer's settings, skills or data.
const home = scratch();
Object.assign(process.env, { HOME: home, USERPROFILE: home });
// In a new home, npm would ask its registry for a newer version of itself.
process.env.npm_config_update_notifier = 'false';
for (const name of Object.keys(process.env)) {
  if (/^(XDG_\w+_HOME|BELAY_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|ZDOTDIR)$/.test(name)) delete process.env[name];
}

// No test may reach a keyring that it did not start.
process.env.BELAY_KEYRING = 'off';

// macOS lacks a program that the tests use.
if (process.platform === 'darwin') process.env.PATH += `:${import.meta.dirname}/macos`;

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102) });
beforeEach(({ task, skip }) => selectBySystem(task.file.filepath, task.fullTestName, skip));
afterAll(removeScratch);
