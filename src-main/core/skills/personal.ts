import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { PersonalSource } from '#shared/api/extensions.ts';
import { type OtherAgent, otherAgents, type Settings } from '#shared/settings.ts';
import { ifReadable } from '../platform/disk.ts';

/** Where a user keeps their own instructions and prompt files. */
interface Place {
  instructions?: string;
  commands: string;
}

export interface User {
  home: string;
  env: NodeJS.ProcessEnv;
}

/** Belay's own, and those of the other agents that the user has agreed to. They are read in place, never copied. */
export function personalPlaces({ home, env }: User, { personal }: Pick<Settings, 'personal'>): Place[] {
  const own = { instructions: join(home, 'AGENTS.md'), commands: join(home, 'commands') };
  return [own, ...otherAgents.filter((agent) => personal[agent]).map((agent) => placeOf(agent, env))];
}

/** What the user keeps for other agents. Only names are looked at. */
export function personalSources(env: NodeJS.ProcessEnv, { personal }: Pick<Settings, 'personal'>): PersonalSource[] {
  return otherAgents.flatMap((agent) => {
    const place = placeOf(agent, env);
    const instructions = place.instructions && existsSync(place.instructions) ? place.instructions : undefined;
    const commands = markdownFilesIn(place.commands).length;
    return instructions || commands > 0 ? { agent, instructions, commands, used: personal[agent] } : [];
  });
}

/** Relative to `folder`, and at most one folder down. */
export function markdownFilesIn(folder: string): string[] {
  const list = (path: string): string[] => (ifReadable(() => readdirSync(path)) ?? []).sort();
  return list(folder).flatMap((name) =>
    name.endsWith('.md')
      ? name
      : list(join(folder, name)).flatMap((inner) => (inner.endsWith('.md') ? `${name}/${inner}` : [])),
  );
}

function placeOf(agent: OtherAgent, env: NodeJS.ProcessEnv): Place {
  const usual = join(env.HOME ?? homedir(), `.${agent}`);
  // Cursor keeps its user rules in its own database, and not in a file.
  if (agent === 'cursor') return { commands: join(usual, 'commands') };
  const folder = (agent === 'claude' ? env.CLAUDE_CONFIG_DIR : env.CODEX_HOME) || usual;
  return agent === 'claude'
    ? { instructions: join(folder, 'CLAUDE.md'), commands: join(folder, 'commands') }
    : { instructions: join(folder, 'AGENTS.md'), commands: join(folder, 'prompts') };
}
