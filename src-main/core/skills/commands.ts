import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandSummary } from '#shared/api/extensions.ts';
import { messageOf } from '#shared/errors.ts';
import { formatBytes, oneLine } from '#shared/format.ts';
import { ifPresent, readText } from '../platform/disk.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { isInside, workspacePath } from '../workspace/paths.ts';
import { field, splitFrontMatter } from './front-matter.ts';
import { markdownFilesIn } from './personal.ts';
import { firstOfEachName, maxSkillFileBytes } from './skills.ts';

/** A Markdown prompt file, which the user sends as `/name arguments`. */
export interface Command extends CommandSummary {
  path: string;
  /** Absent when the file could not be read. The description then says why. */
  body?: string;
}

export interface TypedCommand {
  name: string;
  given: string;
  words: string[];
}

const projectFolders = ['.belay/commands', '.claude/commands', '.cursor/commands', '.github/prompts'];

/** By name. Where two share one, the workspace's wins over the user's. */
export function findCommands(workspace: string, personal: { commands: string }[]): Command[] {
  const commands = [
    ...projectFolders.flatMap((folder) => commandsIn(join(workspace, folder), workspace)),
    ...personal.flatMap(({ commands: folder }) => commandsIn(folder, undefined)),
  ];
  return firstOfEachName(commands);
}

/** The name that a message begins with, and what follows it: as it was typed, and as words. */
export function parseCommand(message: string): TypedCommand | undefined {
  // `/review src/a.ts`, `/git:commit`, or as Codex has it, `/prompts:review`
  const [, name, given = ''] = /^\s*\/(?:prompts:)?([^\s/]+)(?:\s+(.*))?$/s.exec(message) ?? [];
  // A word may hold quoted parts, as in `TITLE="Fix the build"`. An apostrophe inside one is no quote.
  const quoted = /"([^"]*)"|(?<!\w)'([^']*)'/g;
  const words = (given.match(new RegExp(`(?:${quoted.source}|\\S)+`, 'g')) ?? []).map((word) =>
    word.replace(quoted, '$1$2'),
  );
  return name ? { name, given: given.trim(), words } : undefined;
}

/** `$ARGUMENTS` is all that was typed, `$1` to `$9` are its words, and `$FILE` is the value of `FILE=a.ts`. */
export function fillIn(body: string, { given, words }: TypedCommand): string {
  return body.replace(
    /\$(?:([1-9])(?!\d|[.,]\d)|([A-Z][A-Z\d_]*))/g,
    (placeholder, position?: string, name?: string) => {
      if (position) return words[Number(position) - 1] ?? '';
      if (name === 'ARGUMENTS') return given;
      return words.find((word) => word.startsWith(`${name}=`))?.slice(placeholder.length) ?? placeholder;
    },
  );
}

/** A repository's links must not bring files from elsewhere on the machine to the model. */
function commandsIn(folder: string, workspace: string | undefined): Command[] {
  const read = (file: string): Omit<Command, 'name' | 'path'> | undefined => {
    const real = realpathSync.native(file);
    const stats = statSync(real);
    if (workspace && (!isInside(realpathSync.native(workspace), real) || isGitInternal(workspacePath(workspace, real))))
      return undefined;
    if (isSecretFile(real) || !stats.isFile()) return undefined;
    if (stats.size > maxSkillFileBytes) throw new Error(`it has ${formatBytes(stats.size)}`);
    const { header, body } = splitFrontMatter(readText(real) ?? '');
    return {
      description: oneLine(field(header, 'description') || body.replace(/^#+ /, ''), 120),
      argumentHint: field(header, 'argument-hint'),
      body,
    };
  };
  return markdownFilesIn(folder).flatMap((fileName) => {
    const file = join(folder, fileName);
    const name = fileName
      .replace(/(\.prompt)?\.md$/, '')
      .replace('/', ':')
      .replace(/\s+/g, '-');
    const path = workspace ? workspacePath(workspace, file) : file;
    try {
      const content = ifPresent(() => read(file));
      return content ? { name, path, ...content } : [];
    } catch (error) {
      return { name, path, description: `${path} cannot be read: ${messageOf(error)}.`, argumentHint: '' };
    }
  });
}
