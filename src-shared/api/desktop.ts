import * as z from 'zod';
import type { CommandId } from '../commands.ts';
import { sessionId as id, takes } from './method.ts';

const box = z.object({ x: z.number(), y: z.number(), width: z.number().min(1), height: z.number().min(1) });

/** Served by Electron's main process. */
export const desktopMethods = {
  'desktop.pickFolder': takes({}).gives<string | null>(),
  /** Asks where to save. Gives the path, or null when the user cancels. */
  'desktop.saveText': takes({ name: z.string(), text: z.string() }).gives<string | null>(),
  'desktop.copy': takes({ text: z.string() }).gives(),
  'desktop.openLink': takes({ url: z.url({ protocol: /^https?$/ }) }).gives(),
  'desktop.setTheme': takes({ theme: z.enum(['system', 'light', 'dark']) }).gives(),
  /** Where a session's previewed page lies in the window. It is hidden without a box, and while it is covered. */
  'desktop.placePage': takes({ id, box: box.nullable(), isCovered: z.boolean() }).gives(),
  /** The page as it is shown, as a data URL. */
  'desktop.picturePage': takes({ id }).gives<string | undefined>(),
  'desktop.restartCore': takes({}).gives(),
};

export interface DesktopPushes {
  'desktop.command': { id: CommandId };
  /** A notification was clicked. */
  'desktop.showSession': { id: string };
  /** That session has a page to preview, where it had none. */
  'desktop.pageCreated': { id: string };
  /** Unless it keeps failing, another core is started, and its port follows. */
  'desktop.coreStopped': { restarting: boolean };
}
