import type { SessionConfigOption, SessionConfigSelectGroup, SessionModeState } from '@agentclientprotocol/sdk';
import { BelayError } from '#shared/errors.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import { type Mode, modeSchema } from '#shared/settings.ts';
import { modeOptions } from '#shared/wording/modes.ts';
import type { Place } from './place.ts';

/** What the editor's pickers set. What is absent follows the settings. */
export interface Choices {
  mode?: Mode;
  planning?: boolean;
  model?: ModelChoice;
}

/** The protocol has one list of modes, so planning is among them. Approving the plan brings back the mode before it. */
const planMode = { id: 'plan', name: 'Plan', description: 'Changes nothing, and offers a plan for you to approve.' };
const usualEffort = 'default';

export async function describeChoices(
  { api, workspace }: Place,
  { mode, planning, model }: Choices,
): Promise<{ modes: SessionModeState; configOptions: SessionConfigOption[] }> {
  const [settings, sandbox, { generator }, { options }] = await Promise.all([
    api.call('settings.get', {}),
    api.call('sandbox.status', { workspace }),
    api.call('models.status', { choice: model }),
    api.call('models.options', { listed: false }),
  ]);
  const currentModeId = planning ? planMode.id : (mode ?? settings.mode);
  const ownModes = modeOptions(sandbox).map(({ value, label, description }) => ({
    id: value,
    name: label,
    description,
  }));
  const availableModes = [...ownModes, planMode];
  const configOptions: SessionConfigOption[] = [
    {
      ...select('mode', 'Mode', 'mode', currentModeId),
      options: availableModes.map(({ id, ...rest }) => ({ value: id, ...rest })),
    },
  ];

  const { provider, model: name } = generator.choice ?? {};
  if (provider && name) {
    const isListed = options.some((option) => option.provider === provider && option.model === name);
    const groups = new Map<string, SessionConfigSelectGroup>();
    for (const each of isListed ? options : [...options, { provider, providerLabel: provider, model: name }]) {
      const group = groups.get(each.provider) ?? { group: each.provider, name: each.providerLabel, options: [] };
      group.options.push({ value: `${each.provider}/${each.model}`, name: each.model });
      groups.set(each.provider, group);
    }
    configOptions.push({ ...select('model', 'Model', 'model', `${provider}/${name}`), options: [...groups.values()] });
  }
  if (generator.efforts?.length) {
    const effort = generator.choice?.effort ?? usualEffort;
    configOptions.push({
      ...select('effort', 'Effort', 'thought_level', effort),
      options: [...new Set([usualEffort, ...generator.efforts, effort])].map((value) => ({ value, name: value })),
    });
  }
  return { modes: { currentModeId, availableModes }, configOptions };
}

function select(
  id: string,
  name: string,
  category: string,
  currentValue: string,
): { id: string; name: string; category: string; type: 'select'; currentValue: string } {
  return { id, name, category, type: 'select', currentValue };
}

export async function changeChoice({ api }: Place, choices: Choices, option: string, value: string): Promise<Choices> {
  if (option === 'mode') {
    if (value === planMode.id) return { ...choices, planning: true };
    const mode = modeSchema.safeParse(value).data;
    if (mode) return { ...choices, mode, planning: false };
    const known = [...modeSchema.options, planMode.id].join(', ');
    throw new BelayError('BadRequest', `There is no mode "${value}". Use one of: ${known}.`);
  }
  if (option !== 'model' && option !== 'effort') {
    throw new BelayError('BadRequest', `There is no option "${option}". Use one of: mode, model, effort.`);
  }
  // As in "openrouter/qwen/qwen3", of which the first part is the provider. Any other name is read as `--model` reads it.
  const { options } = await api.call('models.options', { listed: false });
  const listed = options.find(({ provider, model }) => `${provider}/${model}` === value);
  const choice: ModelChoice =
    option === 'model'
      ? { provider: listed?.provider, model: listed?.model ?? value }
      : { ...choices.model, effort: value === usualEffort ? undefined : value };
  const { generator } = await api.call('models.status', { choice });
  if (generator.problem) throw new BelayError(generator.problem.code, generator.problem.message);
  return { ...choices, model: generator.choice ?? choice };
}

export async function saveChoices({ api, id }: Place, before: Choices, after: Choices): Promise<void> {
  const { mode, model, planning = false } = after;
  if (mode && mode !== before.mode) await api.call('session.setMode', { id, mode });
  if (planning !== (before.planning ?? false)) await api.call('session.setPlanning', { id, on: planning });
  if (model && model !== before.model) await api.call('session.setModel', { id, model });
}
