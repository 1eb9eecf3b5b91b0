import { CircleAlert, CirclePause, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ErrorCode } from '#shared/errors.ts';
import type { Data } from '#shared/events/index.ts';
import { pauseTitles, pendingApproval } from '#shared/session/wait.ts';
import { call } from '../../state/connection.ts';
import { focusComposer } from '../../state/drafts.ts';
import { inspect, openSettings } from '../../state/layout-store.ts';
import { useSession } from '../../state/session-store.ts';
import { useSettings } from '../../state/settings-store.ts';
import { useSessionId, useStatus } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Menu } from '../../ui/menu.tsx';
import { Distribution } from '../parts/distribution.tsx';
import { RetireAnswered } from '../parts/retire-answered.tsx';
import { Approval } from './approval.tsx';
import { CommandInput } from './command-input.tsx';
import styles from './dock.module.css';
import { Panel } from './panel.tsx';
import { PlanDecision } from './plan.tsx';
import { Question } from './question.tsx';
import { ServerQuestion } from './server-question.tsx';

const settledInModels: string[] = [
  'MissingKey',
  'BadKey',
  'NoCredit',
  'Rejected',
  'MalformedReply',
  'Unavailable',
] satisfies ErrorCode[];
const routerStages = ['router', 'completion_review'];

/** What the session waits for, above the composer. */
export function Dock(): ReactNode {
  return (
    <>
      <CommandInput />
      <Decision />
    </>
  );
}

function Decision(): ReactNode {
  const status = useStatus();
  const approval = useSession(({ state }) => pendingApproval(state));
  // A crash ends a fetch with no review, and its question is withdrawn only when the session goes on.
  const isAsked = status !== 'interrupted';
  const connection = useSession(({ state, heldElsewhere }) =>
    heldElsewhere
      ? undefined
      : state.connections?.find(
          ({ for_call }) => isAsked || state.calls.find(({ id }) => id === for_call)?.effect !== 'none',
        ),
  );
  const input = useSession(({ state, heldElsewhere }) => (heldElsewhere ? undefined : state.inputs?.[0]));
  const ending = useSession(({ state }) => state.ending);
  // Its command waits meanwhile, so it comes before a call that has not started.
  if (connection && status !== 'review') return <Approval key={connection.call_id} approval={connection} />;
  if (input && status === 'working') return <ServerQuestion key={input.id} request={input} />;
  if (status === 'working' || status === 'review') return null;
  if (approval) return <Approval key={approval.call_id} approval={approval} />;
  if (status === 'interrupted') {
    return (
      <Panel icon={Unplug} title="The run was interrupted" actions={<Resume>Continue</Resume>}>
        <p>Everything up to then is saved, and nothing runs again by itself.</p>
      </Panel>
    );
  }
  if (ending?.kind === 'stopped') {
    return (
      <div className={styles.aside}>
        <Resume variant="secondary">Continue the request</Resume>
      </div>
    );
  }
  if (ending?.kind === 'error') return <Failed error={ending.data} />;
  return ending?.kind === 'final' && <Paused final={ending.data} seq={ending.seq} />;
}

function Failed({ error: { stage, error, message } }: { error: Data<'error'> }): ReactNode {
  const page = useSettings(({ models }) => {
    // A run that lacks the router's key ends before it asks any model.
    const isRouters = routerStages.includes(stage) || models?.router?.problem?.message === message;
    return isRouters ? 'router' : 'models';
  });
  const [, resume] = useResume();
  const actions = (
    <>
      {settledInModels.includes(error) && (
        <Button onClick={() => openSettings(page)}>{page === 'router' ? 'Router' : 'Model'} settings</Button>
      )}
      {error === 'ContextOverflow' && <RetireAnswered onRetired={() => resume()} />}
      {error === 'ContextOverflow' && <Button onClick={() => inspect({ tab: 'intent' })}>Show what is pinned</Button>}
      <Resume>Try again</Resume>
    </>
  );
  return (
    <Panel icon={CircleAlert} tone="broken" title="The run could not go on" actions={actions}>
      <p>{message}</p>
    </Panel>
  );
}

function Paused({ final: { pause, summary }, seq }: { final: Data<'final'>; seq: number }): ReactNode {
  const [isBusy, resume] = useResume();
  if (!pause) return null;
  if (pause.reason === 'ask') return pause.answers && <Question answers={pause.answers} />;
  if (pause.reason === 'plan') return <PlanDecision key={seq} plan={summary} />;
  const { reason, options, probabilities } = pause;
  const isAnswerShown = reason === 'blocked' || reason === 'check_failed';
  const actions = options ? (
    <>
      {reason === 'router_unavailable' && <Button onClick={() => openSettings('router')}>Router settings</Button>}
      {reason === 'router_unavailable' && <Resume variant="secondary">Try the router again</Resume>}
      <Menu
        trigger={<Button disabled={isBusy}>Pick a tool…</Button>}
        items={options.map((label) => ({ label, onSelect: () => resume(label) }))}
      />
      <Resume choice="any">Let the model choose</Resume>
    </>
  ) : (
    <>
      {reason === 'limit' && <Button onClick={() => openSettings('limits')}>Change the limits</Button>}
      <Resume>Continue</Resume>
    </>
  );
  return (
    <Panel icon={CirclePause} title={pauseTitles[reason]} actions={actions}>
      <p>{isAnswerShown ? 'Reply below, or let it go on as things are.' : summary}</p>
      {probabilities && <Distribution probabilities={probabilities} />}
    </Panel>
  );
}

function useResume(): [isBusy: boolean, resume: (choice?: string) => void] {
  const id = useSessionId();
  const [isBusy, run] = useAction();
  return [isBusy, (choice) => void run(call('session.resume', { id, choice })).then(focusComposer)];
}

interface ResumeProps {
  choice?: string;
  variant?: 'primary' | 'secondary';
  children: string;
}

function Resume({ choice, variant = 'primary', children }: ResumeProps): ReactNode {
  const [isBusy, resume] = useResume();
  return (
    <Button variant={variant} disabled={isBusy} onClick={() => resume(choice)}>
      {children}
    </Button>
  );
}
