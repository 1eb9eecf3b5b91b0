#!/usr/bin/env node
import module from 'node:module';

// Compiling the bundle is a good part of the start-up time. Node 20 has no such cache.
module.enableCompileCache?.();
void import('./main.ts').then(async ({ main }) => {
  process.exitCode = await main(process.argv.slice(2), process.env);
});
