import * as z from 'zod';
import type { ToolResult } from '../log/call.ts';
import { keepEnds } from '../platform/text.ts';
import { readSkillFile, skillInstructions, skillNamed } from '../skills/load-skill.ts';
import type { Skill } from '../skills/skills.ts';
import { defineTool, type Tool, type ToolContext } from './tool.ts';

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

function bounded(content: string, { callId, folder, secrets, resultBytes }: ToolContext): ToolResult {
  const whole = secrets.redact(content);
  const text = keepEnds(whole, resultBytes, 'recall has the whole result');
  return { status: 'ok', text, ...(text !== whole && { full_output: folder.writeArtifact(`${callId}.txt`, whole) }) };
}
