import type { ReactNode } from 'react';
import type { BudgetMeter } from '#shared/api/sessions.ts';
import { formatBytes } from '#shared/format.ts';
import { call } from '../../state/connection.ts';
import { useSession } from '../../state/session-store.ts';
import { attempt } from '../../state/toast.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Loaded, Section } from '../parts.tsx';
import { useRevision } from '../use-revision.ts';
import styles from './intent.module.css';

export function Budgets({ id }: { id: string }): ReactNode {
  const query = useQuery('context.meter', { id }, useRevision());
  const isRunning = useSession(({ live }) => live.running);
  const compact = (
    <Button size="small" disabled={isRunning} onClick={() => attempt(call('session.compact', { id }))}>
      Compact now
    </Button>
  );
  return (
    <Section title="Context" action={compact}>
      <Loaded query={query}>
        {({ model, router }) => {
          const labels = [...new Set([...model.parts, ...(router?.parts ?? [])].map(({ label }) => label))];
          return (
            <>
              <Meter name="Model" meter={model} labels={labels} />
              {router && <Meter name="Router" meter={router} labels={labels} />}
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

interface MeterProps {
  name: string;
  meter: BudgetMeter;
  /** Those of every meter, so that a part has one colour wherever it appears. */
  labels: string[];
}

function Meter({ name, meter: { budget, parts }, labels }: MeterProps): ReactNode {
  const used = parts.reduce((sum, { bytes }) => sum + bytes, 0);
  const filled = parts.filter(({ bytes }) => bytes > 0).map((part) => ({ ...part, hue: labels.indexOf(part.label) }));
  return (
    <figure className={styles.meter}>
      <figcaption>
        {name}{' '}
        <span>
          {formatBytes(used)} of {formatBytes(budget)} · {Math.round((used / budget) * 100)}%
        </span>
      </figcaption>
      <div className={styles.bar}>
        {filled.map(({ label, bytes, hue }) => (
          <i key={label} data-hue={hue} style={{ width: `${(bytes / budget) * 100}%` }} />
        ))}
      </div>
      <ul className={styles.legend}>
        {filled.map(({ label, bytes, hue }) => (
          <li key={label}>
            <i data-hue={hue} />
            {label} <span>{formatBytes(bytes)}</span>
          </li>
        ))}
      </ul>
    </figure>
  );
}
