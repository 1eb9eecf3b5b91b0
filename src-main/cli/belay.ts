#!/usr/bin/env node
import module from 'node:module';

// Compiling the bundle is a good part of the start-up time. Node 20 has no such cache.
module.enableCompileCache?.();
const { main } = await import('./main.ts');
process.exitCode = await main(process.argv.slice(2), process.env);
