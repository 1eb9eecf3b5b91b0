import type { PersonalSource } from '../api/extensions.ts';
import { count } from '../format.ts';
import type { OtherAgent } from '../settings.ts';

export const agentNames: Record<OtherAgent, string> = { claude: 'Claude Code', codex: 'Codex', cursor: 'Cursor' };

/** Such as "instructions and 3 commands for Claude Code". */
export function describeSource({ agent, instructions, commands }: PersonalSource): string {
  const kept = [instructions && 'instructions', commands > 0 && count(commands, 'command')];
  return `${kept.filter(Boolean).join(' and ')} for ${agentNames[agent]}`;
}
