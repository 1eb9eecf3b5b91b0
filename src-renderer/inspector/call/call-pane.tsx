import { Wrench } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { count } from '#shared/format.ts';
import { inspect } from '../../state/layout-store.ts';
import { useSession } from '../../state/session-store.ts';
import { useQuery } from '../../state/use-query.ts';
import { Boundary, EmptyState } from '../../ui/states.tsx';
import { Choice, Loaded, Stepper, Title, Toolbar } from '../parts.tsx';
import styles from './call.module.css';
import { type CallEvents, callsIn, outcomeOf } from './call-events.ts';
import { viewsOf } from './views.tsx';

/** Everything that was saved about one call. Without `callId`, the latest. */
export function CallPane({ id, callId }: { id: string; callId?: string }): ReactNode {
  const events = useSession((session) => session.events);
  const calls = useMemo(() => callsIn(events), [events]);
  const shownId = callId ?? calls.at(-1)?.callId;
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
  const index = calls.findIndex((one) => one.callId === shownId);
  // A call can be older than the events that are loaded. Its artifacts are there all the same.
  const shown = calls[index] ?? { callId: shownId, tool: 'An earlier call', target: '' };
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
        detail={<Outcome call={shown} />}
        action={
          <Stepper
            noun="call"
            previous={calls[index - 1]}
            next={calls[index + 1]}
            onStep={(to) => inspect({ tab: 'call', callId: to.callId })}
          />
        }
      />
      {shown.skipped ? <EmptyState>{shown.skipped}</EmptyState> : <Artifacts key={shownId} id={id} call={shown} />}
    </>
  );
}

function Outcome({ call }: { call: CallEvents }): ReactNode {
  const isAlive = useSession(({ live }) => live.running || live.commandRunning);
  const { label, tone } = outcomeOf(call, isAlive);
  const { started, finished } = call;
  const seconds = started && finished?.data.status !== 'running' && finished && finished.time - started.time;
  const change = finished?.data.change;
  const facts = [
    seconds && (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`),
    change && `${count(change.added, 'line')} added, ${change.removed} removed`,
    finished?.data.cwd && `in ${finished.data.cwd}`,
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

function Artifacts({ id, call }: { id: string; call: CallEvents }): ReactNode {
  const query = useQuery('call.detail', { id, callId: call.callId }, call.lastSeq);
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
