import { BelayError } from '#shared/errors.ts';
import { withHomeFolder } from '../settings.ts';
import type { Environment } from './environment.ts';
import { findUsersProgram, splitCommand, startUsersProgram } from './users-program.ts';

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

/** `command` is the user's setting, such as `code --goto {file}:{line}`. */
export async function openInEditor(
  command: string | undefined,
  { file, line }: { file: string; line: number },
  environment: Environment,
): Promise<void> {
  for (const template of command?.trim() ? [command] : knownEditors) {
    const [name = '', ...words] = splitCommand(template.includes('{file}') ? template : `${template} {file}`);
    const program = findUsersProgram(withHomeFolder(name), environment);
    if (!program) continue;
    const args = words.map((word) => word.replaceAll('{line}', String(line)).split('{file}').join(file));
    return startUsersProgram(program, args, environment);
  }
  const problem = command?.trim() ? `The program of “${command}” was not found.` : 'No editor was found.';
  throw new BelayError('BadConfig', `${problem} Give your editor’s command in Settings, under Appearance.`);
}
