import { realpathSync, statSync } from 'node:fs';
import { ifPresent } from '#core/platform/disk.ts';
import { changeSetting, readSettings } from '#core/platform/settings.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { settingsMethods } from '#shared/api/settings.ts';
import { BelayError } from '#shared/errors.ts';

export function settingsHandlers(home: string): Handlers<typeof settingsMethods> {
  return {
    'settings.get': () => readSettings(home),
    'settings.set': ({ path, value }) => changeSetting(home, path, value),
    'folder.resolve': ({ path }) => {
      const entry = ifPresent(() => statSync(path));
      if (!entry) throw new BelayError('WorkspaceMissing', `${path} is no longer there. Choose another folder.`);
      if (!entry.isDirectory()) throw new BelayError('BadRequest', `${path} is a file. Choose a folder.`);
      return realpathSync.native(path);
    },
  };
}
