import { create } from 'zustand';
import { type Failure, toFailure } from '#shared/errors.ts';
import type { Settings } from '#shared/settings.ts';
import { call, onReconnect } from '../connection/connection.ts';

/** `settings` is absent until the core has answered. `failure` says why the file cannot be read. */
export const useSettings = create<{ settings?: Settings; failure?: Failure }>(() => ({}));

export async function reloadSettings(): Promise<void> {
  try {
    useSettings.setState({ settings: await call('settings.get', {}), failure: undefined });
  } catch (error) {
    useSettings.setState({ failure: toFailure(error) });
  }
}

/** Sets the value at `path` in settings.json, or removes it when undefined. */
export async function changeSetting(path: string[], value: unknown): Promise<void> {
  useSettings.setState({ settings: await call('settings.set', { path, value }), failure: undefined });
}

useSettings.subscribe(({ settings }, before) => {
  if (settings && settings.theme !== before.settings?.theme) void call('desktop.setTheme', { theme: settings.theme });
});
// The CLI and the user's editor write the same file.
window.addEventListener('focus', reloadSettings);
onReconnect(reloadSettings);
void reloadSettings();
