import { once } from 'node:events';
import { homedir } from 'node:os';
import { spawn } from 'cross-spawn';
import { BelayError } from '#shared/errors.ts';
import { withHomeFolder } from '../settings.ts';
import { type Environment, withTrustedPath } from './environment.ts';
import { findProgram } from './programs.ts';
import { ownerVariable } from './watchdog.ts';

/** The first that is installed is used. The system's own "open" is not among them, because it would run a script. */
const knownEditors = [
  'code --goto {file}:{line}',
  'cursor --goto {file}:{line}',
  'codium --goto {file}:{line}',
  'zed {file}:{line}',
  'subl {file}:{line}',
  'idea --line {line} {file}',
  '"/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code" --goto {file}:{line}',
  '/Applications/Cursor.app/Contents/Resources/app/bin/cursor --goto {file}:{line}',
  '/Applications/Zed.app/Contents/MacOS/cli {file}:{line}',
];

/** Starts the user's editor with no shell. Unlike every other child, it outlives Belay. */
export async function openInEditor(
  command: string | undefined,
  { file, line }: { file: string; line: number },
  environment: Environment,
): Promise<void> {
  const { [ownerVariable]: _, ...env } = environment;
  for (const template of command?.trim() ? [command] : knownEditors) {
    const [name = '', ...words] = wordsOf(template.includes('{file}') ? template : `${template} {file}`);
    const program = findProgram(withHomeFolder(name), withTrustedPath(env).PATH ?? '');
    if (!program) continue;
    const args = words.map((word) => word.replaceAll('{line}', String(line)).split('{file}').join(file));
    const editor = spawn(program, args, { cwd: homedir(), env, detached: true, stdio: 'ignore' });
    await once(editor, 'spawn');
    editor.unref();
    return;
  }
  const problem = command?.trim() ? `The program of “${command}” was not found.` : 'No editor was found.';
  throw new BelayError('BadConfig', `${problem} Give your editor’s command in Settings, under Appearance.`);
}

/** `"my editor" -n` gives `my editor` and `-n`. A backslash is plain, as in a Windows path. */
export function wordsOf(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
