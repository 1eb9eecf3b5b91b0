import * as z from 'zod';
import type { ProjectSettings, Settings } from '../settings.ts';
import { takes } from './method.ts';

export const settingsMethods = {
  'settings.get': takes({}).gives<Settings>(),
  /** Sets the value at `path`, or removes it when there is none. */
  'settings.set': takes({ path: z.array(z.string()).min(1), value: z.unknown().optional() }).gives<Settings>(),
  /** What holds in the folder: its own rules and check, and those of the projects around it. */
  'project.settings': takes({ path: z.string().min(1) }).gives<ProjectSettings>(),
  /** The folder's real path, by which sessions and settings know it. Fails unless it is a folder. */
  'folder.resolve': takes({ path: z.string().min(1) }).gives<string>(),
};
