import * as z from 'zod';
import { readSkillFile, skillInstructions, skillNamed } from '../skills/load-skill.ts';
import type { Skill } from '../skills/skills.ts';
import { bounded } from './bounded.ts';
import { defineTool, type Tool } from './tool.ts';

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
    usable: () => getSkills().length > 0,
    plan({ name, file }, context) {
      const skill = skillNamed(getSkills(), name.replace(/^\//, ''));
      return {
        target: file ? `${skill.name}/${file}` : skill.name,
        access: { kind: 'none' },
        run: async () => bounded(file ? readSkillFile(skill, file) : skillInstructions(skill), context),
      };
    },
  });
}
