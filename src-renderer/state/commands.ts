import type { LucideIcon } from 'lucide-react';
import { useEffect, useEffectEvent } from 'react';
import { type CommandId, commandIds, commands, commandWithKeys } from '#shared/commands.ts';
import { bridge, onPush } from './connection.ts';
import { attempt } from './toast.ts';

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  /** Shown dimmed at the right, such as a shortcut. */
  hint?: string;
  danger?: boolean;
  disabled?: boolean;
  onSelect(): void;
}

export const isMac = bridge.platform === 'darwin';
const handlers = new Map<CommandId, () => unknown>();

/** Makes a command available while the component is mounted and `enabled`. A failure is shown as a toast. */
export function useCommand(id: CommandId, handler: () => unknown, enabled = true): void {
  const run = useEffectEvent(handler);
  useEffect(() => {
    if (!enabled) return undefined;
    const registered = (): unknown => run();
    handlers.set(id, registered);
    return () => {
      if (handlers.get(id) === registered) handlers.delete(id);
    };
  }, [id, enabled]);
}

export function runCommand(id: CommandId): void {
  void attempt(Promise.resolve(handlers.get(id)?.()));
}

export function availableCommands(): CommandId[] {
  return commandIds.filter((id) => handlers.has(id));
}

/** The shortcut as this system writes it. */
export function shortcutLabel(id: CommandId): string | undefined {
  const { shortcut } = commands[id];
  return isMac ? shortcut?.replace('Mod+Shift+', '⇧⌘').replace('Mod+', '⌘') : shortcut?.replace('Mod', 'Ctrl');
}

function commandFor(event: KeyboardEvent): CommandId | undefined {
  if (event.isComposing || event.altKey || (isMac ? event.ctrlKey : event.metaKey)) return undefined;
  // On a layout with no Latin letters, the key's position stands for its letter.
  const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace('Key', '');
  const id = commandWithKeys(key, { mod: event.ctrlKey || event.metaKey, shift: event.shiftKey });
  if (!id || !handlers.has(id)) return undefined;
  const isIn = (selector: string): boolean =>
    event.target instanceof Element && event.target.closest(selector) !== null;
  // The editor has a find of its own.
  if (commands[id].shortcut === 'Mod+F' && isIn('.monaco-editor')) return undefined;
  if (isIn('[role="dialog"]')) return undefined;
  const isForShell = !event.metaKey && isIn('.xterm');
  return isForShell && !commands[id].overTerminal ? undefined : id;
}

window.addEventListener(
  'keydown',
  (event) => {
    const id = commandFor(event);
    if (!id) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || !commands[id].oncePerPress) runCommand(id);
  },
  { capture: true },
);
onPush('desktop.command', ({ id }) => runCommand(id));
