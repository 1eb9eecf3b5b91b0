import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Settings } from '#shared/settings.ts';
import { useFieldDraft } from '../state/drafts.ts';
import { changeSetting, useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { LabelledField } from '../ui/fields.tsx';
import { SavedField, Section } from './controls.tsx';
import styles from './settings.module.css';

const priceParts = { input: 'Input', cached: 'Cached', output: 'Output' } as const;

export function LimitsPage({ settings: { limits, prices } }: { settings: Settings }): ReactNode {
  const limit = (label: string, name: keyof typeof limits, parse: (text: string) => number): ReactNode => (
    <SavedField label={label} path={['limits', name]} value={limits[name]} placeholder="No limit" parse={parse} />
  );
  return (
    <>
      <Section
        title="Limits for each request"
        text="The model is warned at 70% and 90%. At 100% the run pauses and asks you."
      >
        <div className={styles.columns}>
          {limit('Steps', 'steps', wholeNumber)}
          {limit('Minutes', 'minutes', positiveNumber)}
          {limit('US dollars', 'costUsd', positiveNumber)}
        </div>
      </Section>
      <Section
        title="Prices"
        text="US dollars per million tokens, for a model whose price Belay does not know or has wrong."
      >
        {Object.entries(prices).map(([model, price]) => (
          <div key={model} className={styles.item}>
            <code>{model}</code>
            <small>
              ${price.input} input · ${price.cached} cached · ${price.output} output
            </small>
            <IconButton
              size="small"
              icon={Trash2}
              label={`Remove the price of ${model}`}
              onClick={() => attempt(changeSetting(['prices', model], undefined))}
            />
          </div>
        ))}
        <NewPrice />
      </Section>
    </>
  );
}

function NewPrice(): ReactNode {
  const modelInUse = useSettings(({ models }) => models?.generator.endpoint?.model);
  const blank = { model: modelInUse ?? '', input: '', cached: '', output: '' };
  const [form, setForm] = useFieldDraft('price', blank, { owner: 'settings' });

  async function save(): Promise<void> {
    const price = { input: amount(form.input), cached: amount(form.cached || form.input), output: amount(form.output) };
    await changeSetting(['prices', form.model.trim()], price);
    setForm(undefined);
  }

  const isComplete = Boolean(form.model.trim() && form.input && form.output);
  return (
    <div className={styles.newPrice}>
      {Object.entries({ model: 'Model', ...priceParts }).map(([name, label]) => (
        <LabelledField
          key={name}
          label={label}
          value={form[name as keyof typeof form]}
          onChange={({ target }) => setForm({ ...form, [name]: target.value })}
          onEnter={() => isComplete && attempt(save())}
        />
      ))}
      <Button disabled={!isComplete} onClick={() => attempt(save())}>
        Set price
      </Button>
    </div>
  );
}

function amount(text: string): number {
  if (!/^\$?(\d+\.?\d*|\.\d+)$/.test(text.trim())) throw new Error(`“${text}” is not a number such as 5 or 0.25.`);
  return Number(text.replace('$', ''));
}

function positiveNumber(text: string): number {
  if (amount(text) === 0) throw new Error('It has to be above zero. Leave it empty for no limit.');
  return amount(text);
}

function wholeNumber(text: string): number {
  if (!Number.isInteger(positiveNumber(text))) throw new Error('It has to be a whole number.');
  return amount(text);
}
