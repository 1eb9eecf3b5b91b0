import { mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { sha256 } from '../platform/text.ts';
import { openSystemSandbox } from './availability.ts';
import type { Surroundings } from './layout.ts';
import { hide, mountAt, resolved } from './mounts.ts';
import { ownTmp } from './own-tmp.ts';
import type { Gateway, SystemSandbox } from './system.ts';
import { systemSecrets } from './system-secrets.ts';
import { cleanedCopies, prepareTools, type ToolSettings } from './tool-settings.ts';
import { toolchainMounts } from './toolchains.ts';

export interface Folders {
  root: string;
  /** Its worktrees share its caches. */
  project: string;
  belayHome: string;
  session: string;
  sessionsDir: string;
}

export interface Prepared extends Surroundings, Omit<ToolSettings, 'mounts' | 'gitFiles'> {
  system: SystemSandbox;
}

/** Works out, once for a session, what all of its commands see. `home` is the user's, as their environment names it. */
export async function prepareSurroundings(
  { root, project, belayHome, session, sessionsDir }: Folders,
  home: string,
  environment: Environment,
  gateway: Gateway,
): Promise<Prepared> {
  const system = await openSystemSandbox(environment, temporaryFolder(session), gateway);
  const records = [belayHome, sessionsDir].map((path) => realpathSync(path));
  const folder = join(realpathSync(belayHome), 'sandbox', sha256(project).slice(0, 16));
  const { gitFiles, ...tools } = await prepareTools(folder, environment, { home, root });
  const realHome = resolved(home) ?? home;
  const secrets = systemSecrets(environment, root);
  const fixed = [...system.mounts, ...[home, realHome, ...secrets.keys].filter((path) => path !== '/').map(hide)];
  const isSystem = (path: string): boolean => mountAt(fixed, path)?.access === 'read';
  const toolchains = toolchainMounts(environment, { home, root, isSystem }, gitFiles);
  const shown = secrets.settings.filter((path) => mountAt([...fixed, ...toolchains], path)?.access === 'read');
  const cleaned = await cleanedCopies(shown, folder, environment, root);

  const proxy = `http://127.0.0.1:${await system.proxyPort()}`;
  const network = { http_proxy: proxy, https_proxy: proxy, no_proxy: 'localhost,127.0.0.1,::1,0.0.0.0' };
  // Programs differ in which spelling they read.
  const inCapitals = Object.entries(network).map(([name, value]) => [name.toUpperCase(), value]);
  return {
    ...tools,
    system,
    root,
    home: realHome,
    records,
    environment,
    mounts: [...fixed, system.temporary, ...toolchains, ...cleaned, ...tools.mounts],
    variables: {
      ...tools.variables,
      ...network,
      ...Object.fromEntries(inCapitals),
      // These outrank a proxy in the tools' own settings, which the session's proxy takes the place of.
      npm_config_proxy: proxy,
      npm_config_https_proxy: proxy,
      CARGO_HTTP_PROXY: proxy,
      NODE_USE_ENV_PROXY: '1',
      TMPDIR: system.temporary.path,
      TMP: undefined,
      TEMP: undefined,
    },
  };
}

function temporaryFolder(session: string): string {
  // On macOS it keeps its own path, which has to be short enough for a socket.
  if (process.platform === 'darwin') return mkdtempSync('/private/tmp/belay-');
  const folder = ownTmp(session);
  makePrivateFolder(folder);
  return realpathSync(folder);
}
