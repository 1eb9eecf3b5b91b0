import fuzzysort from 'fuzzysort';
import { Check, Settings2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { GeneratorStatus, ModelOption } from '#shared/api/models.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import { openSettings } from '../../state/layout-store.ts';
import { setDefaultModel, useSettings } from '../../state/settings-store.ts';
import { attempt } from '../../state/toast.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { TextField } from '../../ui/fields.tsx';
import { useListbox } from '../../ui/use-listbox.ts';
import styles from './model-picker.module.css';

interface PickerProps {
  current: GeneratorStatus;
  onChoose(choice: ModelChoice): void;
  onClose(): void;
}

/** A provider may have hundreds. Searching finds the rest. */
const shownPerProvider = 30;
const shownMatches = 50;
const keyOf = ({ provider, model }: ModelChoice = {}): string => `${provider}/${model}`;
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const dollars = (amount: number): string => `$${Number.isInteger(amount) ? amount : amount.toFixed(2)}`;

export function ModelPicker({ current, onChoose, onClose }: PickerProps): ReactNode {
  // The catalog answers at once. The providers' own lists replace it when they come.
  const known = useQuery('models.options', { listed: false });
  const listed = useQuery('models.options', { listed: true });
  const [query, setQuery] = useState('');
  const [activeKey, setActiveKey] = useState<string>();
  const found = search((listed.data ?? known.data)?.options ?? [], query.trim(), current.choice);
  const active = Math.max(
    found.findIndex((option) => keyOf(option) === activeKey),
    0,
  );
  const listbox = useListbox('Models', found.length, active, (index) => setActiveKey(keyOf(found[index])));
  const problem = current.problem?.message ?? known.failure?.message ?? listed.data?.problems[0];

  function choose(choice: ModelChoice): void {
    if (keyOf(choice) !== keyOf(current.choice) || choice.effort !== current.choice?.effort) onChoose(choice);
    onClose();
  }

  function chooseModel({ provider, model, efforts }: ModelOption): void {
    const effort = current.choice?.effort;
    choose({ provider, model, effort: efforts?.every((level) => level !== effort) ? undefined : effort });
  }

  return (
    <>
      <TextField
        bare
        {...listbox.field}
        aria-label="Search models"
        placeholder="Search models"
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          setActiveKey(undefined);
        }}
        onEnter={() => known.data && found[active] && chooseModel(found[active])}
      />
      <div className={styles.heads} aria-hidden>
        <span>Window</span>
        <span>In / out, per 1M</span>
      </div>
      <div key={query} {...listbox.list}>
        {found.map((option, index) => (
          <button
            type="button"
            key={keyOf(option)}
            {...listbox.option(index)}
            title={option.vision === false ? `${option.model} takes no images` : option.model}
            onClick={() => chooseModel(option)}
          >
            <Check visibility={keyOf(option) === keyOf(current.choice) ? undefined : 'hidden'} />
            <span>
              {option.model}&ensp;<small>{option.providerLabel}</small>
            </span>
            <small>{option.windowTokens && compact.format(option.windowTokens)}</small>
            <small>{option.price && `${dollars(option.price.input)} / ${dollars(option.price.output)}`}</small>
          </button>
        ))}
      </div>
      {problem && <p role="status">{problem}</p>}
      <Footer current={current} onChoose={choose} onClose={onClose} />
    </>
  );
}

function Footer({ current: { choice, effort, efforts = [] }, onChoose, onClose }: PickerProps): ReactNode {
  const usual = useSettings(({ models }) => models?.generator);
  const isSaved = useSettings(({ models }) => models?.saved.some(({ name }) => name === choice?.provider));
  const isUsual = keyOf(choice) === keyOf(usual?.choice) && effort === usual?.effort;
  return (
    <div className={styles.footer}>
      {efforts.length > 0 && (
        <>
          <small aria-hidden>Effort</small>
          <Choice
            label="Effort"
            value={effort}
            options={efforts}
            onChange={(level) => onChoose({ ...choice, effort: level })}
          />
        </>
      )}
      {choice && isSaved && !isUsual && (
        <Button size="small" onClick={() => attempt(setDefaultModel(choice)).then(onClose)}>
          Make default
        </Button>
      )}
      <IconButton
        size="small"
        icon={Settings2}
        label="Providers and keys"
        onClick={() => {
          onClose();
          openSettings('models');
        }}
      />
    </div>
  );
}

/** With no query: the current model, then each provider's usual one, then the others. */
function search(options: ModelOption[], query: string, current: ModelChoice = {}): ModelOption[] {
  const providerLabel = options.find(({ provider }) => provider === current.provider)?.providerLabel;
  const named = (model: string | undefined, label = providerLabel): ModelOption[] =>
    model && label && current.provider ? [{ provider: current.provider, providerLabel: label, model }] : [];
  if (query) {
    const matches = fuzzysort.go(query, options, { keys: ['model', 'providerLabel'], limit: shownMatches });
    // A server may take a name that it does not list.
    const isListed = /\s/.test(query) || options.some(({ model }) => model === query);
    return [...matches.map(({ obj }) => obj), ...(isListed ? [] : named(query, `as typed, at ${providerLabel}`))];
  }
  const groups = [...Map.groupBy(options, ({ provider }) => provider).values()];
  const isCurrent = (option: ModelOption): boolean => keyOf(option) === keyOf(current);
  return [
    ...(options.some(isCurrent) ? options.filter(isCurrent) : named(current.model)),
    ...[
      ...groups.flatMap((group) => group.slice(0, 1)),
      ...groups.flatMap((group) => group.slice(1, shownPerProvider)),
    ].filter((option) => !isCurrent(option)),
  ];
}
