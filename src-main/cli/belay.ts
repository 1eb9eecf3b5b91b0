#!/usr/bin/env node
import module from 'node:module';

// Compiling the bundle is a good part of the start-up time. Node 20 has no such cache.
module.enableCompileCache?.();
// Left alone, V8 doubles its space for young objects until a long run holds 128 MB of it, and is no quicker for that.
// This waits, because a changed flag makes V8 discard compiled code that the start could have used.
setTimeout(() => process.getBuiltinModule('node:v8').setFlagsFromString('--semi-space-growth-factor=1'), 1000).unref();
void import('./main.ts').then(async ({ main }) => {
  process.exitCode = await main(process.argv.slice(2), process.env);
});
