export interface Command {
  title: string;
  menu: 'File' | 'Session' | 'View' | 'Go';
  /** `Mod` is Command on macOS and Control elsewhere. */
  shortcut?: string;
  /** It works in the terminal too, which otherwise keeps every Control key for the shell. */
  overTerminal?: boolean;
  /** Holding its keys does it once, and not again to whatever comes next. */
  oncePerPress?: boolean;
}

/** The one table behind the native menus, the palette and the keys. */
const table = {
  'session.new': { title: 'New session', menu: 'File', shortcut: 'Mod+N' },
  'folder.open': { title: 'Open folder…', menu: 'File', shortcut: 'Mod+O' },
  'sample.start': { title: 'Try the sample', menu: 'File' },
  'settings.open': { title: 'Settings…', menu: 'File', shortcut: 'Mod+,', overTerminal: true },

  'session.stop': { title: 'Stop', menu: 'Session', shortcut: 'Mod+.', overTerminal: true },
  'model.pick': { title: 'Choose a model…', menu: 'Session', shortcut: 'Mod+E' },
  'session.plan': { title: 'Toggle planning first', menu: 'Session', shortcut: 'Mod+Shift+L' },
  'session.find': { title: 'Find in session', menu: 'Session', shortcut: 'Mod+F' },
  'approval.focus': { title: 'Go to what waits for you', menu: 'Session', shortcut: 'Mod+Shift+A' },
  'worktree.toggle': { title: 'Toggle working in a worktree', menu: 'Session' },
  'git.commit': { title: 'Commit…', menu: 'Session', shortcut: 'Mod+Shift+G' },
  'git.push': { title: 'Push', menu: 'Session' },
  'git.pullRequest': { title: 'Open a pull request…', menu: 'Session' },
  'worktree.finish': { title: 'Finish the worktree: merge, bring back or discard…', menu: 'Session' },
  'approval.allow': { title: 'Allow once', menu: 'Session', shortcut: 'Mod+Shift+Y', oncePerPress: true },
  'approval.session': { title: 'Allow for this session', menu: 'Session', shortcut: 'Mod+Shift+S', oncePerPress: true },
  'approval.deny': { title: 'Deny', menu: 'Session', shortcut: 'Mod+Shift+D', oncePerPress: true },
  'session.compact': { title: 'Compact the context', menu: 'Session' },
  'session.rename': { title: 'Rename session…', menu: 'Session', shortcut: 'F2' },
  'session.fork': { title: 'Fork session', menu: 'Session' },
  'session.export': { title: 'Export as Markdown…', menu: 'Session' },
  'session.delete': { title: 'Delete session…', menu: 'Session' },

  'palette.open': { title: 'Command palette', menu: 'View', shortcut: 'Mod+K' },
  'sidebar.toggle': { title: 'Toggle sidebar', menu: 'View', shortcut: 'Mod+B' },
  'terminal.toggle': { title: 'Toggle terminal', menu: 'View', shortcut: 'Mod+J', overTerminal: true },
  'inspector.toggle': { title: 'Toggle inspector', menu: 'View', shortcut: 'Mod+I' },
  'inspector.changes': { title: 'Show changes', menu: 'View', shortcut: 'Mod+D' },
  'inspector.preview': { title: 'Show the preview', menu: 'View', shortcut: 'Mod+Shift+B' },
  'inspector.intent': { title: 'Show pinned intent', menu: 'View', shortcut: 'Mod+Shift+P' },
  'inspector.prompt': { title: 'Show what the model saw', menu: 'View', shortcut: 'Mod+Shift+M' },
  'inspector.usage': { title: 'Show usage', menu: 'View', shortcut: 'Mod+Shift+U' },

  'composer.focus': { title: 'Go to the message box', menu: 'Go', shortcut: 'Mod+L' },
  'file.find': { title: 'Go to file…', menu: 'Go', shortcut: 'Mod+P' },
  'file.edit': { title: 'Open the file in your editor', menu: 'Go', shortcut: 'Mod+Shift+E' },
  'sessions.search': { title: 'Search sessions', menu: 'Go', shortcut: 'Mod+Shift+F', overTerminal: true },
  'session.next': { title: 'Next session', menu: 'Go', shortcut: 'Mod+PageDown', overTerminal: true },
  'session.previous': { title: 'Previous session', menu: 'Go', shortcut: 'Mod+PageUp', overTerminal: true },
  'region.next': { title: 'Next region', menu: 'Go', shortcut: 'F6', overTerminal: true },
} satisfies Record<string, Command>;

export type CommandId = keyof typeof table;
export const commands: Record<CommandId, Command> = table;
export const commandIds = Object.keys(commands) as CommandId[];

/** The command whose shortcut this is. `mod` is whether the `Mod` key is down. */
export function commandWithKeys(key: string, { mod, shift }: { mod: boolean; shift: boolean }): CommandId | undefined {
  const pressed = `${mod ? 'Mod+' : ''}${shift ? 'Shift+' : ''}${key}`.toLowerCase();
  return commandIds.find((id) => commands[id].shortcut?.toLowerCase() === pressed);
}
