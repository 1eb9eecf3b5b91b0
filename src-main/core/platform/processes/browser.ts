import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import { wordsOf } from './editor.ts';
import { type Environment, withTrustedPath } from './environment.ts';
import { findProgram } from './programs.ts';
import { ownerVariable } from './watchdog.ts';

const systemOpeners: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  // `start` would need cmd.exe, which reads the `&` of an address as the end of a command.
  win32: ['rundll32 url.dll,FileProtocolHandler'],
};

export function isWebAddress(address: string): boolean {
  return /^https?:\/\//i.test(address) && URL.canParse(address);
}

/**
 * Opens a web page with the program in `BROWSER`, or else the system's. No shell is used, and the browser outlives
 * Belay. Returns whether there was a program to start.
 */
export async function openInBrowser(address: string, environment: Environment): Promise<boolean> {
  if (!isWebAddress(address)) throw new BelayError('BadRequest', 'Only an http or https address is opened.');
  const { href } = new URL(address);
  const { [ownerVariable]: _, ...env } = environment;
  // As in `firefox`, `firefox --new-tab %s` or `firefox:chromium`.
  const commands = env.BROWSER
    ? env.BROWSER.split(delimiter)
    : (systemOpeners[process.platform] ?? ['xdg-open', 'wslview']);
  for (const command of commands) {
    const [name = '', ...words] = isAbsolute(command) && existsSync(command) ? [command] : wordsOf(command);
    const program = findProgram(name, withTrustedPath(env).PATH ?? '');
    // Windows runs a batch file only through cmd.exe.
    if (!program || /\.(cmd|bat)$/i.test(program)) continue;
    const args = command.includes('%s') ? words.map((word) => word.split('%s').join(href)) : [...words, href];
    const browser = spawn(program, args, { cwd: homedir(), env, detached: true, stdio: 'ignore' });
    browser.unref();
    const [started] = await Promise.allSettled([once(browser, 'spawn')]);
    if (started.status === 'fulfilled') return true;
  }
  return false;
}
