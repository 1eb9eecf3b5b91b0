import type { KeyStore } from '../../platform/key-store.ts';
import { readSettings } from '../../platform/settings.ts';
import type { ModelSources } from '../config/providers.ts';

// Opening a stored key can prompt the user, so Belay first works out which keys are in effect, and opens only those.

export interface ModelHost {
  home: string;
  env: NodeJS.ProcessEnv;
  keys: KeyStore;
  variablesFirst: boolean;
}

/** Each stored key's name stands in for it. That tells who has a key, and which, without the keyring. */
export function sourcesWithKeyNames({ home, env, keys, variablesFirst }: ModelHost): ModelSources {
  const storedKey = (name: string): string | undefined => (keys.has(name) ? name : undefined);
  return { settings: readSettings(home), env, home, variablesFirst, storedKey };
}

/** Opens the stored keys that `users` got from `sourcesWithKeyNames`. */
export async function sourcesWithKeys(
  host: ModelHost,
  users: ({ apiKey: string | undefined } | undefined)[],
): Promise<ModelSources> {
  const opened = new Map<string, string | undefined>();
  for (const user of users) if (user?.apiKey) opened.set(user.apiKey, await host.keys.get(user.apiKey));
  return { ...sourcesWithKeyNames(host), storedKey: (name) => opened.get(name) };
}
