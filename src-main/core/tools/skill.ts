import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { clip, formatBytes } from '#shared/format.ts';
import { rank, wordsOf } from '../mcp/ranking.ts';
import { readText } from '../platform/disk.ts';
import { keepEnds } from '../platform/text.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { ifReadable, maxSkillFileBytes, type Skill, splitFrontMatter } from '../skills/skills.ts';
import { isInside } from '../workspace/paths.ts';
import { defineTool, type Tool, type ToolContext, type ToolResult } from './tool.ts';

export function skillTool(getSkills: () => Skill[]): Tool {
  return defineTool({
    name: 'skill',
    description: "Load a skill's instructions, or one file of its folder.",
    routerHint: 'Load the instructions of a listed skill that covers the request, or that the request names as /name.',
    pure: true,
    input: z.strictObject({
      name: z.string(),
      file: z
        .string()
        .refine((file) => !file.includes('\0'), 'is no file name')
        .optional(),
    }),
    applies: () => getSkills().length > 0,
    plan({ name, file }, context) {
      const skill = findByName(getSkills(), name.replace(/^\//, ''));
      return {
        target: file ? `${skill.name}/${file}` : skill.name,
        access: { kind: 'none' },
        run: async () => bounded(file ? readInside(skill, file) : instructions(skill), context),
      };
    },
  });
}

function findByName(skills: Skill[], name: string): Skill {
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

function instructions(skill: Skill): string {
  const { body } = splitFrontMatter(readInside(skill, 'SKILL.md'));
  const others = listing(skill.folder).filter((name) => name !== 'SKILL.md');
  return others.length > 0 ? `${body}\n\n[Also in ${skill.folder}: ${clip(others.join(', '), 1000)}]` : body;
}

function readInside({ name, folder }: Skill, file: string): string {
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

function bounded(content: string, { callId, folder, secrets, resultBytes }: ToolContext): ToolResult {
  const whole = secrets.redact(content);
  const text = keepEnds(whole, resultBytes, 'recall has the whole result');
  return { status: 'ok', text, ...(text !== whole && { full_output: folder.writeArtifact(`${callId}.txt`, whole) }) };
}
