import { takes } from './method.ts';

export const sampleMethods = {
  /** A fresh copy of the sample project, and the request that its script answers. */
  'sample.create': takes({}).gives<{ workspace: string; request: string }>(),
  /** Workspaces under this folder are samples, and get the scripted model. */
  'sample.root': takes({}).gives<string>(),
};
