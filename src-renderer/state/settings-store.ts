import { create } from 'zustand';
import type { ModelStatus } from '#shared/api/models.ts';
import { type Failure, toFailure } from '#shared/errors.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import type { Settings } from '#shared/settings.ts';
import { call, onReconnect } from './connection.ts';

interface SettingsStore {
  /** Absent until the core has answered. */
  settings?: Settings;
  /** The models in effect, which the environment and the stored keys decide too. */
  models?: ModelStatus;
  /** Why the settings cannot be read. */
  failure?: Failure;
}

export const useSettings = create<SettingsStore>(() => ({}));

export async function reloadSettings(): Promise<void> {
  try {
    const [settings, models] = await Promise.all([call('settings.get', {}), call('models.status', {})]);
    useSettings.setState({ settings, models, failure: undefined });
  } catch (error) {
    useSettings.setState({ failure: toFailure(error) });
  }
}

/** Sets the value at `path` in settings.json, or removes it when undefined. */
export async function changeSetting(path: string[], value: unknown): Promise<void> {
  await call('settings.set', { path, value });
  await reloadSettings();
}

/** Makes `choice` what a session uses unless it chooses for itself. */
export async function setDefaultModel(choice: ModelChoice): Promise<void> {
  await call('models.setDefault', { choice });
  await reloadSettings();
}

useSettings.subscribe(({ settings }, before) => {
  if (settings && settings.theme !== before.settings?.theme) void call('desktop.setTheme', { theme: settings.theme });
});
// The CLI and the user's editor write the same file.
window.addEventListener('focus', reloadSettings);
onReconnect(reloadSettings);
void reloadSettings();
