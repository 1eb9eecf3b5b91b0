import * as z from 'zod';
import type { Failure } from '../errors.ts';
import {
  type Effort,
  type Endpoint,
  endpointSchema,
  type ModelChoice,
  type ModelRole,
  modelChoiceSchema,
  type Price,
  roleSchema,
} from '../model-settings.ts';
import { takes } from './method.ts';

/** What the set-up form starts from. An empty address has to be filled in by the user. */
export interface ProviderPreset {
  id: string;
  label: string;
  baseUrl: string;
  needsKey: boolean;
  /** The source of a regular expression that its keys match. */
  keyPattern?: string;
  /** Where the user makes a key. */
  keyUrl?: string;
}

export interface EndpointStatus {
  /** What is in effect. Absent when the configuration is too wrong to tell. */
  endpoint?: Endpoint;
  /** A variable decides the address, the model or the key, and so outranks the settings. */
  fromEnvironment: boolean;
  hasKey: boolean;
  /** Why it cannot be used. */
  problem?: Failure;
}

export interface GeneratorStatus extends EndpointStatus {
  /** The choice, with the provider and the model that it came to. */
  choice?: ModelChoice;
  /** The effort in effect, and the levels that the model takes. */
  effort?: string;
  efforts?: Effort[];
}

export interface ProviderStatus {
  name: string;
  label: string;
  endpoint: Endpoint;
  isDefault: boolean;
  needsKey: boolean;
  hasKey: boolean;
}

export interface ModelStatus {
  /** A run can start. No model was asked to find that out. */
  ready: boolean;
  generator: GeneratorStatus;
  /** Absent in direct mode. */
  router?: EndpointStatus;
  saved: ProviderStatus[];
}

export interface EndpointTest {
  /** The server's models, where it lists them. They are given even when the test fails. */
  models: string[];
  /** The model that was tried. */
  model: string;
  windowTokens?: number;
  /** The name to store the key under, once it has worked. */
  keyName: string;
  /** Absent when the model answered. */
  problem?: Failure;
  elapsedMs: number;
}

/** Below this, the instructions and tools leave little room for the work. */
const smallWindowTokens = 16_000;

export function smallWindowAdvice(windowTokens = smallWindowTokens): string | undefined {
  if (windowTokens >= smallWindowTokens) return undefined;
  return `Its window is only ${windowTokens} tokens. Start the server with 32768 or more.`;
}

export interface LocalServer {
  provider: string;
  label: string;
  baseUrl: string;
  models: string[];
}

/** A line of the picker. Whatever is not known is absent. */
export interface ModelOption {
  provider: string;
  providerLabel: string;
  model: string;
  windowTokens?: number;
  price?: Price;
  vision?: boolean;
  efforts?: Effort[];
}

export interface ModelOptions {
  options: ModelOption[];
  /** Why a provider's own list could not be had. */
  problems: string[];
}

export interface CatalogStatus {
  source: string;
  /** A day, such as 2026-12-21. */
  date: string;
  models: number;
  /** Why the refreshed copy is not in use. */
  problem?: string;
}

const name = z.string().min(1);

export const modelMethods = {
  'models.presets': takes({}).gives<Record<ModelRole, ProviderPreset[]>>(),
  /** What a session with this choice would use. */
  'models.status': takes({ choice: modelChoiceSchema.optional() }).gives<ModelStatus>(),
  /** The models of every provider, from the catalog. With `listed`, each provider is also asked for its own list. */
  'models.options': takes({ listed: z.boolean() }).gives<ModelOptions>(),
  /**
   * Has a model answer one tiny prompt, and stores nothing. With an empty model, Belay picks one. Without `key`, it
   * uses the one that the address already has.
   */
  'models.test': takes({
    role: roleSchema,
    endpoint: endpointSchema,
    key: z.string().trim().optional(),
  }).gives<EndpointTest>(),
  /** Changes the provider at this address, or adds one and makes it the default. */
  'models.save': takes({ endpoint: endpointSchema }).gives<ModelChoice>(),
  'models.setDefault': takes({ choice: modelChoiceSchema }).gives(),
  /** Removes a saved provider, or with no name the router. The stored keys that it leaves unused go with it. */
  'models.remove': takes({ name: name.optional() }).gives(),
  /** `name` comes from `models.test`. A stored key never comes back to a front end. */
  'models.saveKey': takes({ name, key: z.string().trim().min(1) }).gives(),
  /** Without one, a saved key lasts only until Belay quits. */
  'models.hasKeyring': takes({}).gives<boolean>(),
  /** Asks the usual ports of this machine for model servers. Only for when the user asks. */
  'models.findLocal': takes({}).gives<LocalServer[]>(),
  'models.catalog': takes({}).gives<CatalogStatus>(),
  /** Downloads the catalog. Only for when the user asks. */
  'models.refreshCatalog': takes({}).gives<CatalogStatus>(),
};
