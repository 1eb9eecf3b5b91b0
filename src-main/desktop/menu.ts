import { app, type BrowserWindow, type MenuItemConstructorOptions as Item, Menu } from 'electron';
import { type Command, commandIds, commands } from '#shared/commands.ts';
import { push } from './window.ts';

const separator: Item = { type: 'separator' };

export function installMenus(window: BrowserWindow): void {
  const itemsOf = (menu: Command['menu']): Item[] =>
    commandIds
      .filter((id) => commands[id].menu === menu)
      .map((id) => ({
        id,
        label: commands[id].title,
        accelerator: commands[id].shortcut?.replace('Mod', 'CmdOrCtrl'),
        // The page handles the keys, because only it knows when the terminal should get them.
        registerAccelerator: false,
        click: () => push(window, 'desktop.command', { id }),
      }));
  const isMac = process.platform === 'darwin';
  const zoom: Item[] = [{ role: 'resetZoom' }, { role: 'zoomIn' }, { role: 'zoomOut' }, { role: 'togglefullscreen' }];
  const developer: Item[] = app.isPackaged ? [] : [separator, { role: 'toggleDevTools' }];

  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(isMac ? [{ role: 'appMenu' } as const] : []),
      { label: '&File', submenu: [...itemsOf('File'), separator, { role: isMac ? 'close' : 'quit' }] },
      { role: 'editMenu' },
      { label: '&Session', submenu: itemsOf('Session') },
      { label: '&View', submenu: [...itemsOf('View'), separator, ...zoom, ...developer] },
      { label: '&Go', submenu: itemsOf('Go') },
      ...(isMac ? [{ role: 'windowMenu' } as const] : []),
    ]),
  );

  window.webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
    const editing: Item[] = [{ role: 'cut' }, { role: 'copy' }, { role: 'paste' }, separator, { role: 'selectAll' }];
    if (isEditable || selectionText)
      Menu.buildFromTemplate(isEditable ? editing : [{ role: 'copy' }]).popup({ window });
  });
}
