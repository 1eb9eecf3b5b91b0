import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeScratch } from './scratch.ts';

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102) });
// No test may reach a keyring that it did not start.
process.env.BELAY_KEYRING = 'off';
afterAll(removeScratch);
