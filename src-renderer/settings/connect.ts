import type { EndpointTest } from '#shared/api/models.ts';
import type { Endpoint, ModelRole } from '#shared/model-settings.ts';
import { call } from '../state/connection.ts';
import { useSession } from '../state/session-store.ts';
import { changeSetting, reloadSettings, useSettings } from '../state/settings-store.ts';
import type { Draft } from './endpoint-draft.ts';

/** Tests the draft. Its key and its settings are stored only once a model has answered. */
export async function testAndSave(role: ModelRole, draft: Draft): Promise<EndpointTest> {
  const baseUrl = draft.baseUrl.trim();
  if (!baseUrl) throw new Error('Choose the provider, or type its address.');
  const key = draft.key.trim();
  // A new key for a saved provider changes nothing else.
  const saved = useSettings.getState().models?.saved.find(({ endpoint }) => endpoint.baseUrl === baseUrl);
  const known = role === 'generator' && !draft.model.trim() && !draft.isModelTyped ? saved?.endpoint : undefined;
  const tried: Endpoint = {
    // For a server of no known kind, the core goes by its address and the model's name.
    provider: (draft.provider === 'other' ? undefined : draft.provider) ?? known?.provider,
    baseUrl,
    model: draft.model.trim() || (known?.model ?? ''),
    api: draft.api ?? known?.api,
  };
  const test = await call('models.test', { role, endpoint: tried, key });
  if (test.problem) return test;

  if (key) await call('models.saveKey', { name: test.keyName, key });
  const endpoint = { ...tried, model: test.model };
  if (role === 'router') await changeSetting(['router'], endpoint);
  else await saveGenerator(endpoint);
  return test;
}

async function saveGenerator(endpoint: Endpoint): Promise<void> {
  const choice = await call('models.save', { endpoint });
  await reloadSettings();
  // Someone who comes here from a failed run means to try it again with this model.
  const { id, state } = useSession.getState();
  if (!id || !state.model || state.ending?.kind !== 'error' || state.model.provider === choice.provider) return;
  await call('session.setModel', { id, model: choice });
}

/** Removes a saved provider, or with no name the router, along with its key. */
export async function removeEndpoint(name?: string): Promise<void> {
  await call('models.remove', { name });
  await reloadSettings();
}
