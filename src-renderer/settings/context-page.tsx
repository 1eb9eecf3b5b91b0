import type { ReactNode } from 'react';
import { maxContextBytes, minContextBytes, type Settings } from '#shared/settings.ts';
import { describeSource } from '#shared/wording/personal.ts';
import { changeSetting } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { useQuery } from '../state/use-query.ts';
import { Switch } from '../ui/fields.tsx';
import { SavedField, Section } from './controls.tsx';
import styles from './settings.module.css';

export function ContextPage({ settings: { contextBytes, personal } }: { settings: Settings }): ReactNode {
  const sources = useQuery('personal.list', {}).data;
  return (
    <>
      <Section
        title="How much the model keeps in view"
        text="Left empty, the budget starts at 400 KB, or at 70% of the model’s window if that is less, and grows when the work needs it. A smaller one costs less and forgets files sooner."
      >
        <SavedField
          label="Starting budget, in KB"
          path={['contextBytes']}
          value={contextBytes && contextBytes / 1000}
          placeholder="Follow the model"
          hint="It holds from the next message on. DS_CONTEXT_BYTES overrides it."
          parse={bytesIn}
        />
      </Section>
      <Section
        title="Your own instructions and commands"
        text="AGENTS.md in Belay’s data folder goes with every session, and each Markdown file in its commands folder is a /command. What you keep for other agents can be used too. It is read in place and sent to your model."
      >
        {sources?.map((source) => (
          <Switch
            key={source.agent}
            label={`Use my ${describeSource(source)}`}
            checked={personal[source.agent] === true}
            onChange={(used) => attempt(changeSetting(['personal', source.agent], used))}
          />
        ))}
        {sources?.length === 0 && <p className={styles.help}>None were found for Claude Code, Codex or Cursor.</p>}
      </Section>
    </>
  );
}

function bytesIn(text: string): number {
  // `96`, `1,000` or `96 KB`
  const bytes = Math.round(Number(text.replace(/,(?=\d{3})|\s*kb?$/gi, '')) * 1000);
  if (bytes >= minContextBytes && bytes <= maxContextBytes) return bytes;
  throw new Error(`It has to be a number from ${minContextBytes / 1000} to ${maxContextBytes / 1000}.`);
}
