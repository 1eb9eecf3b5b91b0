import { closeSync, openSync } from 'node:fs';

/** The user's terminal, for when stdin is a pipe. Returns its file descriptor. */
export function openTerminal(): number {
  return openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r+');
}

export function hasTerminal(): boolean {
  try {
    closeSync(openTerminal());
    return true;
  } catch {
    return false;
  }
}
