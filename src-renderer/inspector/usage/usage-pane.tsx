import { ChartLine } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { count, oneLine } from '#shared/format.ts';
import type { UsageEvent } from '#shared/session/usage.ts';
import {
  exactCacheHits,
  exactTokens,
  formatCacheHits,
  formatCost,
  formatTokens,
  stageLabel,
  type Tally,
  tallyUsage,
} from '#shared/session/usage.ts';
import { useSession } from '../../state/session-store.ts';
import { EmptyState } from '../../ui/states.tsx';
import { Hint, Loaded, Scroller, Section, useLatest } from '../parts.tsx';
import { ContextChart } from './context-chart.tsx';
import styles from './usage.module.css';
import { useUsageEvents } from './use-usage-events.ts';

const figures: Record<string, (tally: Tally) => string> = {
  'Tokens in': ({ input }) => formatTokens(input),
  Cached: formatCacheHits,
  'Tokens out': ({ output }) => formatTokens(output),
  Cost: ({ costUsd }) => formatCost(costUsd),
};

const exactFigures: Partial<typeof figures> = {
  'Tokens in': ({ input }) => exactTokens(input),
  Cached: exactCacheHits,
  'Tokens out': ({ output }) => exactTokens(output),
};

export function UsagePane({ id }: { id: string }): ReactNode {
  const query = useUsageEvents(id);
  return <Loaded query={query}>{(events) => <Usage events={events} />}</Loaded>;
}

function Usage({ events }: { events: UsageEvent[] }): ReactNode {
  const isRunning = useSession(({ live }) => live.running);
  const { total, stages, turns, points, compactions } = useMemo(
    () => tallyUsage(events, isRunning),
    [events, isRunning],
  );
  const [latest, more] = useLatest(turns.filter((turn) => turn.stages.size > 0));
  if (total.requests === 0) {
    return (
      <EmptyState icon={ChartLine} title="Nothing used yet">
        Tokens, cache hits and cost appear here once a model has answered.
      </EmptyState>
    );
  }
  return (
    <Scroller>
      <Section title="This session" action={<Hint>{count(total.requests, 'model request')}</Hint>}>
        <dl className={styles.totals}>
          {Object.entries(figures).map(([name, format]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{format(total)}</dd>
            </div>
          ))}
        </dl>
        <Hint>
          {Object.entries(exactFigures)
            .map(([name, format]) => `${name}: ${format?.(total)}`)
            .join(' · ')}
        </Hint>
        {total.costUsd.unknown > 0 && (
          <Hint>
            The cost of {count(total.costUsd.unknown, 'request')} is unknown: the server reported no usage, or the model
            has no known price.
          </Hint>
        )}
      </Section>
      {points.length > 0 && (
        <Section title="Context size">
          <ContextChart points={points} compactions={compactions} />
        </Section>
      )}
      <Section title="By turn and stage">
        <table className={styles.table}>
          <thead>
            <tr>
              {['Stage', 'In', 'Cached', 'Out', 'Cost'].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          {latest.length > 1 && <Stages title="All turns" stages={stages} />}
          {latest.map((turn) => (
            <Stages
              key={turn.seq}
              title={oneLine(turn.request, 200) || 'A request with no text'}
              stages={turn.stages}
            />
          ))}
        </table>
        {more}
      </Section>
    </Scroller>
  );
}

function Stages({ title, stages }: { title: string; stages: Map<string, Tally> }): ReactNode {
  return (
    <tbody>
      <tr>
        <th scope="rowgroup" colSpan={5} title={title}>
          {title}
        </th>
      </tr>
      {[...stages].map(([stage, tally]) => (
        <tr key={stage}>
          <th scope="row" title={count(tally.requests, 'model request')}>
            {stageLabel(stage)} <span>×{tally.requests}</span>
          </th>
          {Object.entries(figures).map(([name, format]) => (
            <td key={name} title={exactFigures[name]?.(tally)}>
              {format(tally)}
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  );
}
