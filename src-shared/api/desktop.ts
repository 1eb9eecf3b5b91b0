import * as z from 'zod';
import type { CommandId } from '../commands.ts';
import { takes } from './method.ts';

export interface KeyStatus {
  /** The names of the stored keys. The keys themselves never come back to the window. */
  names: string[];
  /** False where the system cannot encrypt them, so that they last only until Belay quits. */
  persistent: boolean;
}

/** Served by Electron's main process. */
export const desktopMethods = {
  'desktop.pickFolder': takes({}).gives<string | null>(),
  /** Asks where to save. Gives the path, or null when the user cancels. */
  'desktop.saveText': takes({ name: z.string(), text: z.string() }).gives<string | null>(),
  'desktop.copy': takes({ text: z.string() }).gives(),
  'desktop.openLink': takes({ url: z.url({ protocol: /^https?$/ }) }).gives(),
  'desktop.setTheme': takes({ theme: z.enum(['system', 'light', 'dark']) }).gives(),
  'desktop.keys': takes({}).gives<KeyStatus>(),
  /** `name` comes from `models.test` or `models.remove`. An empty key removes the stored one. */
  'desktop.setKey': takes({ name: z.string().min(1), key: z.string().trim() }).gives(),
  'desktop.restartCore': takes({}).gives(),
};

export interface DesktopPushes {
  'desktop.command': { id: CommandId };
  /** A notification was clicked. */
  'desktop.showSession': { id: string };
  /** Unless it keeps failing, another core is started, and its port follows. */
  'desktop.coreStopped': { restarting: boolean };
}
