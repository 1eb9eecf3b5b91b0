import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeScratch, scratch } from './scratch.ts';

// Tests that run the core in their own process must neither read nor change the developer's settings, skills or data.
const home = scratch();
Object.assign(process.env, { HOME: home, USERPROFILE: home });
for (const name of Object.keys(process.env)) {
  if (/^(XDG_\w+_HOME|BELAY_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|ZDOTDIR)$/.test(name)) delete process.env[name];
}

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102) });
afterAll(removeScratch);
