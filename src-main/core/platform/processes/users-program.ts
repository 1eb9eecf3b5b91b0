import { once } from 'node:events';
import { homedir } from 'node:os';
import { spawn } from 'cross-spawn';
import { type Environment, withTrustedPath } from './environment.ts';
import { findProgram } from './programs.ts';
import { ownerVariable } from './watchdog.ts';

// The user's editor and browser. They start with no shell and, unlike every other child, outlive Belay.

export function findUsersProgram(name: string, environment: Environment): string | undefined {
  return findProgram(name, withTrustedPath(environment).PATH ?? '');
}

/** Resolves once the program has started. */
export async function startUsersProgram(program: string, args: string[], environment: Environment): Promise<void> {
  const { [ownerVariable]: _, ...env } = environment;
  const child = spawn(program, args, { cwd: homedir(), env, detached: true, stdio: 'ignore' });
  child.unref();
  await once(child, 'spawn');
}

/** `"my editor" -n` gives `my editor` and `-n`. A backslash is plain, as in a Windows path. */
export function splitCommand(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
