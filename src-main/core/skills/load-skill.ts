import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ToolError } from '#shared/errors.ts';
import { clip, formatBytes } from '#shared/format.ts';
import { ifReadable, readText } from '../platform/disk.ts';
import { rank, wordsOf } from '../platform/ranking.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { isInside } from '../workspace/paths.ts';
import { splitFrontMatter } from './front-matter.ts';
import { maxSkillFileBytes, type Skill } from './skills.ts';

export function skillNamed(skills: Skill[], name: string): Skill {
  const skill =
    skills.find((other) => other.name === name) ??
    skills.find((other) => other.name.toLowerCase() === name.toLowerCase());
  if (skill) return skill;
  if (skills.length === 0) throw new ToolError('No skills are installed.');
  const searchable = skills.map((other) => ({
    ...other,
    nameWords: wordsOf(other.name),
    otherWords: wordsOf(other.description),
  }));
  const names = new Set([...rank(searchable, name), ...skills].map((other) => other.name));
  throw new ToolError(`There is no skill named "${name}". The closest are: ${[...names].slice(0, 10).join(', ')}.`);
}

/** The body of its SKILL.md, and the names of its other files. */
export function skillInstructions(skill: Skill): string {
  const { body } = splitFrontMatter(readSkillFile(skill, 'SKILL.md'));
  const others = listing(skill.folder).filter((name) => name !== 'SKILL.md');
  return others.length > 0 ? `${body}\n\n[Also in ${skill.folder}: ${clip(others.join(', '), 1000)}]` : body;
}

/** One of its files, or the listing of one of its folders. Nothing outside it, and no secret file. */
export function readSkillFile({ name, folder }: Skill, file: string): string {
  const asked = resolve(folder, file);
  const path = (isInside(folder, asked) && ifReadable(() => realpathSync(asked))) || asked;
  if (!isInside(folder, path)) throw new ToolError(`${file} is outside the skill's folder. Use read for other files.`);
  if (isSecretFile(asked) || isSecretFile(path) || isGitInternal(path.slice(folder.length))) {
    throw new ToolError(`${file} may hold secrets, so skill does not show it.`);
  }
  const stats = ifReadable(() => statSync(path));
  if (!stats)
    throw new ToolError(`The skill ${name} has no ${file}. It has: ${clip(listing(folder).join(', '), 1000)}`);
  if (stats.isDirectory()) return listing(path).join('\n') || 'The folder is empty.';
  const text = stats.isFile() && stats.size <= maxSkillFileBytes ? ifReadable(() => readText(path)) : undefined;
  if (text !== undefined && !text.includes('\0')) return text;
  throw new ToolError(`${path} (${formatBytes(stats.size)}) is not a small text file. Use read or bash for it.`);
}

function listing(folder: string): string[] {
  return (ifReadable(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter(({ name }) => !name.startsWith('.') && !isSecretFile(join(folder, name)))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
}
