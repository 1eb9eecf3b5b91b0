import { Wrench } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { count } from '#shared/format.ts';
import { type Call, callsIn, isPending } from '#shared/session/calls.ts';
import { inspect } from '../../state/layout-store.ts';
import { useSession } from '../../state/session-store.ts';
import { useLiveness } from '../../state/status.ts';
import { useQuery } from '../../state/use-query.ts';
import { Boundary } from '../../ui/boundary.tsx';
import { Choice } from '../../ui/choice.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { Loaded, Stepper, Title, Toolbar } from '../parts.tsx';
import styles from './call.module.css';
import { outcomeOf } from './outcome.ts';
import { viewsOf } from './views.tsx';

/** Everything that was saved about one call. Without `callId`, the latest. */
export function CallPane({ id, callId }: { id: string; callId?: string }): ReactNode {
  const events = useSession((session) => session.events);
  const calls = useMemo(() => callsIn(events).filter((call) => !isPending(call)), [events]);
  const shownId = callId ?? calls.at(-1)?.id;
  // What is being read stays put while the run goes on.
  useEffect(() => {
    if (!callId && shownId) inspect({ tab: 'call', callId: shownId });
  }, [callId, shownId]);

  if (!shownId) {
    return (
      <EmptyState icon={Wrench} title="No calls yet">
        When the agent uses a tool, its arguments and its whole output can be read here.
      </EmptyState>
    );
  }
  const index = calls.findIndex((one) => one.id === shownId);
  // A call can be older than the events that are loaded. Its artifacts are there all the same.
  const shown: Call = calls[index] ?? {
    id: shownId,
    tool: 'An earlier call',
    target: '',
    state: 'ran',
    seq: 0,
    text: '',
  };
  const wasSkipped = ['refused', 'declined', 'not_run'].includes(shown.state);
  return (
    <>
      <Title
        title={
          <>
            {shown.tool}{' '}
            <code className={styles.target} title={shown.target}>
              {shown.target}
            </code>
          </>
        }
        detail={index < 0 ? 'From the saved record' : <Outcome call={shown} />}
        action={
          <Stepper
            noun="call"
            previous={calls[index - 1]}
            next={calls[index + 1]}
            onStep={(to) => inspect({ tab: 'call', callId: to.id })}
          />
        }
      />
      {wasSkipped ? <EmptyState>{shown.text}</EmptyState> : <Artifacts key={shownId} id={id} call={shown} />}
    </>
  );
}

function Outcome({ call }: { call: Call }): ReactNode {
  const { label, tone } = outcomeOf(call, useLiveness());
  const { started, endedAt, change, result } = call;
  const seconds = started && endedAt && endedAt - started.time;
  const facts = [
    seconds && (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`),
    change && `${count(change.added, 'line')} added, ${change.removed} removed`,
    result?.cwd && `in ${result.cwd}`,
  ];
  return (
    <>
      <span className={styles.outcome} data-tone={tone}>
        {label}
      </span>
      {facts.map((fact) => (fact ? ` · ${fact}` : '')).join('')}
    </>
  );
}

function Artifacts({ id, call }: { id: string; call: Call }): ReactNode {
  const query = useQuery('call.detail', { id, callId: call.id }, `${call.seq} ${call.state}`);
  const [chosen, choose] = useState('');
  return (
    <Loaded query={query}>
      {(detail) => {
        const views = viewsOf(id, call, detail);
        const view = views.has(chosen) ? chosen : ([...views.keys()][0] as string);
        return (
          <>
            <Toolbar>
              <Choice label="View of the call" value={view} options={[...views.keys()]} onChange={choose} />
            </Toolbar>
            <Boundary key={view}>{views.get(view)}</Boundary>
          </>
        );
      }}
    </Loaded>
  );
}
