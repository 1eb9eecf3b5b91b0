// npm run test:install -- [app] [tarball] [git] [git-global] [--node PATH]…
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { findNodes, tryInstalledCommand } from './command.ts';
import { tryPackagedApp } from './packaged-app.ts';

const parts = ['app', 'tarball', 'git', 'git-global'] as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { node: { type: 'string', multiple: true, default: [] } },
});
const chosen = parts.filter((part) => positionals.length === 0 || positionals.includes(part));
assert(chosen.length >= positionals.length, `The parts are ${parts.join(', ')}.`);
const nodes = chosen.some((part) => part !== 'app') ? findNodes([20, 24], values.node) : [];

for (const part of chosen) {
  if (part === 'app') console.log(await tryPackagedApp());
  else for (const node of nodes) console.log(await tryInstalledCommand(part, node));
}
