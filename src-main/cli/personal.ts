import type { Connection } from '#core/api/index.ts';
import { BelayError } from '#shared/errors.ts';
import { otherAgents } from '#shared/settings.ts';
import { agentNames, describeSource } from '#shared/wording/personal.ts';

/** Saves whose personal instructions and commands to use, given as `claude,codex` or `none`. Returns what to say. */
export async function choosePersonal(api: Connection, given: string): Promise<string> {
  const names = given === 'none' ? [] : given.split(',').map((name) => name.trim());
  if (names.some((name) => !otherAgents.some((agent) => agent === name))) {
    throw new BelayError('BadRequest', `--personal takes any of ${otherAgents.join(',')}, or none.`);
  }
  const value = Object.fromEntries(otherAgents.map((agent) => [agent, names.includes(agent)]));
  await api.call('settings.set', { path: ['personal'], value });
  const used = otherAgents.filter((agent) => value[agent]).map((agent) => agentNames[agent]);
  return `Belay uses your personal instructions and commands from ${used.join(' and ') || 'no other agent'}.`;
}

/** The offer, until the user has answered it. */
export async function personalOffer(api: Connection): Promise<string | undefined> {
  const sources = await api.call('personal.list', {});
  const unasked = sources.filter(({ used }) => used === undefined);
  if (unasked.length === 0) return undefined;
  const names = sources.filter(({ used }) => used !== false).map(({ agent }) => agent);
  return `You keep ${unasked.map(describeSource).join(', and ')}. To use them here: belay --personal ${names.join()} (or none).`;
}
