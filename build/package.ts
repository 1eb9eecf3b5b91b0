// npm run package [-- --dir]
// Builds this platform's installers in release/. With --dir, only the unpacked app.
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { build, type Configuration } from 'electron-builder';
import { builderConfig } from './builder-config.ts';
import { obtainElectron } from './electron-runtime.ts';

const { dir } = parseArgs({ options: { dir: { type: 'boolean' } } }).values;
const { executable, official } = obtainElectron();

if (official) {
  await build({ config: builderConfig(), dir, publish: 'never' });
} else {
  const electronDist = dirname(executable);
  const electronVersion = readFileSync(join(electronDist, 'version'), 'utf8').trim();
  const config: Configuration = {
    ...builderConfig(),
    electronDist,
    electronVersion,
    // electron-builder removes Electron's welcome app only from a download of its own.
    afterExtract: ({ appOutDir }) => rmSync(join(appOutDir, 'resources/default_app.asar')),
  };
  await build({ config, dir: true, publish: 'never' });
  console.error(
    `\nDO NOT RELEASE this build. It holds the stand-by Electron ${electronVersion} and not the official one, so no installer was made.`,
  );
}
