import { realpathSync, statSync } from 'node:fs';
import type { Handlers } from '#shared/api/method.ts';
import type { settingsMethods } from '#shared/api/settings.ts';
import { BelayError } from '#shared/errors.ts';
import { ifPresent } from '../platform/disk.ts';
import { changeSetting, readSettings } from '../platform/settings.ts';
import type { Belay } from '../runtime/belay.ts';
import { projectSettings } from '../workspace/project.ts';

export function settingsHandlers(belay: Belay): Handlers<typeof settingsMethods> {
  const { home } = belay;
  return {
    'settings.get': () => readSettings(home),
    'settings.set': ({ path, value }) => {
      const settings = changeSetting(home, path, value);
      belay.enforceRights();
      return settings;
    },
    'project.settings': ({ path }) => projectSettings(readSettings(home), path),
    'folder.resolve': ({ path }) => {
      const entry = ifPresent(() => statSync(path));
      if (!entry) throw new BelayError('WorkspaceMissing', `${path} is no longer there. Choose another folder.`);
      if (!entry.isDirectory()) throw new BelayError('BadRequest', `${path} is a file. Choose a folder.`);
      return realpathSync.native(path);
    },
  };
}
