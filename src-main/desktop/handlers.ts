import { writeFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { app, type BrowserWindow, clipboard, dialog, nativeTheme, shell } from 'electron';
import { desktopMethods } from '#shared/api/desktop.ts';
import { dispatch } from '#shared/api/dispatch.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { Reply } from '#shared/api/table.ts';
import type { CoreProcess } from './core-process.ts';
import type { Pages } from './preview/pages.ts';

interface Desktop {
  window: BrowserWindow;
  core: CoreProcess;
  /** Absent until a page has been previewed. */
  pages: Pages | undefined;
}

/** Left to itself, Electron opens every dialog in Downloads. */
let lastPicked: string | undefined;

export function serveDesktop({ window, core, pages }: Desktop, method: string, input: unknown): Promise<Reply> {
  const handlers: Handlers<typeof desktopMethods> = {
    'desktop.pickFolder': async () => {
      const { filePaths } = await dialog.showOpenDialog(window, {
        defaultPath: lastPicked ? dirname(lastPicked) : app.getPath('home'),
        properties: ['openDirectory', 'createDirectory'],
      });
      lastPicked = filePaths[0] ?? lastPicked;
      return filePaths[0] ?? null;
    },
    'desktop.saveText': async ({ name, text }) => {
      const { canceled, filePath } = await dialog.showSaveDialog(window, { defaultPath: basename(name) });
      if (canceled) return null;
      await writeFile(filePath, text);
      return filePath;
    },
    'desktop.copy': ({ text }) => clipboard.writeText(text),
    'desktop.openLink': ({ url }) => shell.openExternal(url),
    'desktop.setTheme': ({ theme }) => {
      nativeTheme.themeSource = theme;
    },
    'desktop.placePage': ({ id, box, isCovered }) => pages?.place(id, box, isCovered),
    'desktop.picturePage': ({ id }) => pages?.picture(id),
    'desktop.restartCore': () => core.start(),
  };
  return dispatch(desktopMethods, handlers, method, input);
}
