import { type ReactNode, useState } from 'react';
import { messageOf } from '#shared/errors.ts';
import { call } from '../state/connection.ts';
import { reloadSettings } from '../state/settings-store.ts';
import { useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { Section } from './controls.tsx';
import { type Outcome, OutcomeLine } from './outcome-line.tsx';
import styles from './settings.module.css';

export function CatalogSection(): ReactNode {
  const { data: catalog, reload } = useQuery('models.catalog', {});
  const [outcome, setOutcome] = useState<Outcome>();

  async function refresh(): Promise<void> {
    if (outcome?.kind === 'busy') return;
    setOutcome({ kind: 'busy', text: 'Downloading…' });
    try {
      await call('models.refreshCatalog', {});
      reload();
      await reloadSettings();
      setOutcome({ kind: 'plain', text: 'The catalog is up to date.' });
    } catch (error) {
      setOutcome({ kind: 'broken', text: messageOf(error) });
    }
  }

  if (!catalog) return null;
  const { models, date, source, problem } = catalog;
  return (
    <Section title="Catalog">
      <div className={styles.spread}>
        <p className={styles.help}>
          Windows, prices and efforts of {models.toLocaleString('en')} models, as of {date}.<small>From {source}</small>
        </p>
        <Button title="Downloads it from models.dev" onClick={refresh}>
          Refresh the catalog
        </Button>
      </div>
      {problem && <Notice tone="broken">{problem}</Notice>}
      {outcome && <OutcomeLine {...outcome} />}
    </Section>
  );
}
