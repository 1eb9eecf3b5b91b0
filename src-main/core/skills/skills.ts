import { readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf } from '#shared/errors.ts';
import { formatBytes, oneLine } from '#shared/format.ts';
import { ifPresent, readText } from '../platform/disk.ts';
import { byteLength, keepEnds } from '../platform/text.ts';
import { isSecretFile } from '../policy/sensitive-paths.ts';
import { projectSkillFolders, skillClients } from '../workspace/agent-settings.ts';
import { isInside, workspacePath } from '../workspace/paths.ts';
import { field, splitFrontMatter } from './front-matter.ts';

export interface Skill {
  name: string;
  description: string;
  /** The real path of the folder that holds its SKILL.md. */
  folder: string;
}

export const maxSkillFileBytes = 2_000_000;
const promptBytes = 4000;

/** By name. Where two share one, the workspace's wins over the user's. `problems` gets a line for each that is left out. */
export function findSkills(workspace: string, home: string, problems: string[] = []): Skill[] {
  const attempt = <Result>(path: string, read: () => Result): Result | undefined => {
    try {
      return ifPresent(read);
    } catch (error) {
      problems.push(oneLine(`${workspacePath(workspace, path)} was not loaded: ${messageOf(error)}.`, 500));
      return undefined;
    }
  };
  const skillsIn = (folder: string, top?: string): Skill[] =>
    (attempt(folder, () => readdirSync(folder).sort()) ?? [])
      .map((name) => join(folder, name))
      .flatMap((path) => attempt(path, () => readSkill(path, top)) ?? []);
  const personal = [join(home, 'skills'), ...skillClients.map((name) => join(homedir(), name, 'skills'))];
  return firstOfEachName([
    ...projectSkillFolders.flatMap((folder) => skillsIn(join(workspace, folder), workspace)),
    ...personal.flatMap((folder) => skillsIn(folder)),
  ]);
}

/** Sorted by name. */
export function firstOfEachName<Named extends { name: string }>(all: Named[]): Named[] {
  const byName = new Map(all.toReversed().map((each) => [each.name, each]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** For the prompt. With many skills the descriptions shrink, and at last only names are left. */
export function describeSkills(skills: Skill[]): string {
  if (skills.length === 0) return '';
  const list = (limit: number): string =>
    skills.map(({ name, description }) => `- ${name}: ${oneLine(description, limit)}`).join('\n');
  const limit = [400, 200, 100, 50].find((size) => byteLength(list(size)) <= promptBytes);
  const names = (): string =>
    keepEnds(skills.map(({ name }) => name).join(', '), promptBytes, 'skill with any name lists the closest');
  return `Skills. Load one with skill before work that it covers. A request that begins /name means that skill.\n${limit ? list(limit) : names()}`;
}

/** A project's skill has to lie in `top`: a repository's links must not bring other files of the machine to the model. */
function readSkill(path: string, top: string | undefined): Skill {
  const folder = realpathSync(path);
  const file = realpathSync(join(folder, 'SKILL.md'));
  const stats = statSync(file);
  if (top && !isInside(realpathSync(top), folder)) throw new Error('it is a link to a folder outside the project');
  if (!isInside(folder, file) || isSecretFile(file))
    throw new Error('its SKILL.md is a link to a private file, or to one outside its folder');
  if (!stats.isFile()) throw new Error('its SKILL.md is not a file');
  if (stats.size > maxSkillFileBytes) throw new Error(`its SKILL.md has ${formatBytes(stats.size)}`);
  const { header, body } = splitFrontMatter(readText(file) ?? '');
  const name = oneLine(field(header, 'name') || basename(path), 64).replaceAll(' ', '-');
  const description = field(header, 'description') || (/^[^#\s].*/m.exec(body)?.[0] ?? '');
  return { name, description: oneLine(description, 1024), folder };
}
