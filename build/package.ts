// npm run package [-- --dir]
// Builds this platform's installers in release/. With --dir, only the unpacked app.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'electron-builder';
import { builderConfig } from './builder-config.ts';
import { obtainElectron } from './electron-runtime.ts';

const { dir } = parseArgs({ options: { dir: { type: 'boolean' } } }).values;
const { executable, official } = obtainElectron();

if (official) {
  await build({ config: builderConfig(), dir, publish: 'never' });
} else {
  const electronDist = dirname(executable);
  const electronVersion = readFileSync(join(electronDist, 'version'), 'utf8').trim();
  await build({ config: { ...builderConfig(), electronDist, electronVersion }, dir: true, publish: 'never' });
  console.error(
    `\nDO NOT RELEASE this build. It holds the stand-by Electron ${electronVersion} and not the official one, so no installer was made.`,
  );
}
