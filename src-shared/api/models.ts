import * as z from 'zod';
import type { Failure } from '../errors.ts';
import { type Endpoint, endpointSchema } from '../model-settings.ts';
import { takes } from './method.ts';

const roleSchema = z.enum(['generator', 'router']);
export type ModelRole = z.infer<typeof roleSchema>;

/** What the set-up form starts from. An empty address or model has to be filled in by the user. */
export interface ProviderChoice {
  id: string;
  label: string;
  baseUrl: string;
  model: string;
  needsKey: boolean;
}

export interface EndpointStatus {
  /** What is in effect. Absent when the configuration is too wrong to tell. */
  endpoint?: Required<Endpoint>;
  /** A variable decides the address, the model or the key, and so outranks the settings. */
  fromEnvironment: boolean;
  hasKey: boolean;
  /** Why it cannot be used. */
  problem?: Failure;
}

export interface ModelStatus {
  /** A run can start. Nothing was sent to find that out. */
  ready: boolean;
  generator: EndpointStatus;
  /** Absent in direct mode. */
  router?: EndpointStatus;
}

export interface EndpointTest {
  /** The server's models, where it lists them. They are given even when the test fails. */
  models: string[];
  /** Absent when the model answered. */
  problem?: Failure;
  elapsedMs: number;
}

export interface LocalServer {
  provider: string;
  label: string;
  baseUrl: string;
  models: string[];
}

export const modelMethods = {
  'models.providers': takes({}).gives<Record<ModelRole, ProviderChoice[]>>(),
  'models.status': takes({}).gives<ModelStatus>(),
  /** Sends one tiny request with the key that is stored for the address. With an empty model it only lists them. */
  'models.test': takes({ role: roleSchema, endpoint: endpointSchema }).gives<EndpointTest>(),
  /** Asks the usual ports of this machine for model servers. Only for when the user asks. */
  'models.findLocal': takes({}).gives<LocalServer[]>(),
};
