import { setFlagsFromString } from 'node:v8';

/**
 * V8 would compile a busy WebAssembly parser a second time, which costs over 30 MB and gains nothing on inputs as small
 * as ours. Call this just before the first one is compiled: a changed flag makes V8 ignore its cache of compiled code.
 */
export function compileWasmOnce(): void {
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
}
