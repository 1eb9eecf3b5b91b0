import { existsSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import { isWebAddress } from '#shared/web-address.ts';
import type { Environment } from './environment.ts';
import { findUsersProgram, splitCommand, startUsersProgram } from './users-program.ts';

const systemOpeners: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  // `start` would need cmd.exe, which reads the `&` of an address as the end of a command.
  win32: ['rundll32 url.dll,FileProtocolHandler'],
};

/** Opens a web page with the program in `BROWSER`, or else the system's. Returns whether there was one to start. */
export async function openInBrowser(address: string, environment: Environment): Promise<boolean> {
  if (!isWebAddress(address)) throw new BelayError('BadRequest', 'Only an http or https address is opened.');
  const { href } = new URL(address);

  // As in `firefox`, `firefox --new-tab %s` or `firefox:chromium`.
  const commands = environment.BROWSER
    ? environment.BROWSER.split(delimiter)
    : (systemOpeners[process.platform] ?? ['xdg-open', 'wslview']);
  for (const command of commands) {
    const [name = '', ...words] = isAbsolute(command) && existsSync(command) ? [command] : splitCommand(command);
    const program = findUsersProgram(name, environment);
    // Windows runs a batch file only through cmd.exe.
    if (!program || /\.(cmd|bat)$/i.test(program)) continue;
    const args = command.includes('%s') ? words.map((word) => word.split('%s').join(href)) : [...words, href];
    const [started] = await Promise.allSettled([startUsersProgram(program, args, environment)]);
    if (started.status === 'fulfilled') return true;
  }
  return false;
}
