import { setFlagsFromString } from 'node:v8';

/**
 * Turns off two habits of V8 that cost memory and gain Belay little: compiling a busy WebAssembly parser a second time
 * (30 MB), and letting garbage such as old prompts pile up to several times what is in use (80 MB). Call this just
 * before the first parser is compiled, and no sooner: a changed flag makes V8 ignore its cache of compiled code.
 */
export function tuneEngine(): void {
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up --optimize-for-size');
}
