import { readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { oneLine } from '#shared/format.ts';
import { ifReadable, readText } from '../platform/disk.ts';
import { byteLength, keepEnds } from '../platform/text.ts';
import { isSecretFile } from '../policy/sensitive-paths.ts';
import { projectSkillFolders, skillClients } from '../workspace/agent-settings.ts';
import { isInside } from '../workspace/paths.ts';
import { field, splitFrontMatter } from './front-matter.ts';

export interface Skill {
  name: string;
  description: string;
  /** The real path of the folder that holds its SKILL.md. */
  folder: string;
}

export const maxSkillFileBytes = 2_000_000;
const promptBytes = 4000;

/** By name. Where two share one, the workspace's wins over the user's. */
export function findSkills(workspace: string, home: string): Skill[] {
  const skills = [
    // A repository's links must not bring files from elsewhere on the machine to the model.
    ...projectSkillFolders
      .map((folder) => join(workspace, folder))
      .flatMap(skillsIn)
      .filter(({ folder }) => isInside(realpathSync(workspace), folder)),
    ...[join(home, 'skills'), ...skillClients.map((name) => join(homedir(), name, 'skills'))].flatMap(skillsIn),
  ];
  return firstOfEachName(skills);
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

function skillsIn(folder: string): Skill[] {
  const names = ifReadable(() => readdirSync(folder)) ?? [];
  return names.sort().flatMap((name) => ifReadable(() => readSkill(join(folder, name), name)) ?? []);
}

function readSkill(path: string, folderName: string): Skill | undefined {
  const folder = realpathSync(path);
  const file = realpathSync(join(folder, 'SKILL.md'));
  const stats = statSync(file);
  if (!isInside(folder, file) || isSecretFile(file) || !stats.isFile() || stats.size > maxSkillFileBytes)
    return undefined;
  const { header, body } = splitFrontMatter(readText(file) ?? '');
  const name = oneLine(field(header, 'name') || folderName, 64).replaceAll(' ', '-');
  const description = field(header, 'description') || (/^[^#\s].*/m.exec(body)?.[0] ?? '');
  return { name, description: oneLine(description, 1024), folder };
}
