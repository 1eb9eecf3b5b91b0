import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../support/app.ts';
import { describeMachine } from './machine.ts';
import { printTable } from './report.ts';
import { againstBareElectron } from './window/launch.ts';

if (!existsSync(join(projectRoot, 'out/renderer'))) {
  console.error('Build the app first, with npm run build:app.');
  process.exit(2);
}

console.log(`${describeMachine()}.\n`);
printTable(['The window', 'Bare Electron', 'Belay', 'Ratio', 'Target'], await againstBareElectron());
