import * as z from 'zod';
import type { CommandId } from '../commands.ts';
import { takes } from './method.ts';

/** Served by Electron's main process. */
export const desktopMethods = {
  'desktop.pickFolder': takes({}).gives<string | null>(),
  /** Asks where to save. Gives the path, or null when the user cancels. */
  'desktop.saveText': takes({ name: z.string(), text: z.string() }).gives<string | null>(),
  'desktop.copy': takes({ text: z.string() }).gives(),
  'desktop.openLink': takes({ url: z.url({ protocol: /^https?$/ }) }).gives(),
  'desktop.setTheme': takes({ theme: z.enum(['system', 'light', 'dark']) }).gives(),
  'desktop.restartCore': takes({}).gives(),
};

export interface DesktopPushes {
  'desktop.command': { id: CommandId };
  /** A notification was clicked. */
  'desktop.showSession': { id: string };
  /** Unless it keeps failing, another core is started, and its port follows. */
  'desktop.coreStopped': { restarting: boolean };
}
