import type { ProviderPreset } from '#shared/api/models.ts';
import type { Endpoint } from '#shared/model-settings.ts';

/** What is typed into the set-up form. */
export interface Draft extends Endpoint {
  key: string;
  /** The user has said where the key goes, so its form no longer decides that. */
  isPlaced: boolean;
  /** The model was typed here, and did not come with an address. */
  isModelTyped: boolean;
}

export function draftOf(endpoint?: Endpoint): Draft {
  return { baseUrl: '', model: '', ...endpoint, key: '', isPlaced: endpoint !== undefined, isModelTyped: false };
}

/** The providers whose keys have this form. Nothing is sent to find that out. */
export function ownersOf(presets: ProviderPreset[], key: string): ProviderPreset[] {
  return presets.filter(({ keyPattern }) => keyPattern && new RegExp(keyPattern).test(key.trim()));
}

export function withKey(draft: Draft, key: string, presets: ProviderPreset[]): Draft {
  if (draft.isPlaced) return { ...draft, key };
  const owners = ownersOf(presets, key);
  const owner = owners.length === 1 ? owners[0] : undefined;
  return { ...draft, key, provider: owner?.id, baseUrl: owner?.baseUrl ?? '' };
}

export function withPreset(draft: Draft, preset: ProviderPreset, presets: ProviderPreset[]): Draft {
  // A key that was typed for one provider must not go to the next.
  const keepsKey = !draft.baseUrl || ownersOf(presets, draft.key).includes(preset);
  return { ...draftOf({ provider: preset.id, baseUrl: preset.baseUrl, model: '' }), key: keepsKey ? draft.key : '' };
}

export function withAddress(draft: Draft, baseUrl: string, presets: ProviderPreset[]): Draft {
  const origin = (address: string): string | undefined => URL.parse(address.trim())?.origin;
  const known = presets.find((preset) => preset.baseUrl && origin(preset.baseUrl) === origin(baseUrl));
  const before = presets.find(({ id }) => id === draft.provider);
  // A hosted provider is known by its address, while a local server keeps its kind on any port.
  const keepsKind = before && !(before.needsKey && before.baseUrl);
  const keepsModel = draft.isModelTyped || origin(baseUrl) === origin(draft.baseUrl);
  const provider = (known ?? (keepsKind ? before : undefined))?.id;
  return { ...draft, baseUrl, provider, model: keepsModel ? draft.model : '', isPlaced: true };
}
