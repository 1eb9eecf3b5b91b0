import { Check, CircleHelp } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CallReview } from '#shared/api/sessions.ts';
import { effectOf } from '#shared/session/calls.ts';
import { CallChangesView } from '../../changes/call-changes.tsx';
import { call } from '../../state/connection.ts';
import { useSessionId } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { DiffView } from '../../ui/diff-view.tsx';
import { Output, Well } from '../parts/output.tsx';
import styles from './review.module.css';

type FileEvidence = NonNullable<CallReview['file']>;

const attempts = {
  none: 'A call',
  file: 'A change to a file',
  command: 'A command',
  input: 'Typing into a command',
  remote: 'A request to a server',
};
const verdicts: Record<FileEvidence['verdict'], { label: string; diffTitle: string }> = {
  applied: { label: 'Applied', diffTitle: 'The change, as it is now on disk' },
  not_applied: { label: 'Not applied', diffTitle: 'The change that was intended' },
  changed_since: { label: 'Changed since', diffTitle: 'From the file before the call to the file now' },
};

/** What was attempted, what is known and what is not, then all that bears on it. */
export function Evidence({ review, onChange }: { review: CallReview; onChange(): void }): ReactNode {
  const { call: started, known, unknown, file, command, changes } = review;
  const effect = effectOf(started.data);
  const when = new Date(started.time * 1000).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
  const { tool, target } = started.data;
  const attempted =
    effect === 'remote'
      ? `${tool === 'browser' ? target : tool}\n${JSON.stringify(review.arguments, null, 2)}`
      : String(review.arguments.command ?? target);
  return (
    <div className={styles.evidence}>
      <Part title="What was attempted" aside={`${attempts[effect]}, started ${when}`}>
        <div className={styles.attempted}>
          <Output>{attempted}</Output>
          {file && <strong data-verdict={file.verdict}>{verdicts[file.verdict].label}</strong>}
        </div>
      </Part>
      {command && command.survivors.length > 0 && (
        <Survivors callId={started.data.call_id} survivors={command.survivors} onChange={onChange} />
      )}
      <div className={styles.columns}>
        <Part title="What is known">
          <Facts icon={<Check />} facts={known} />
        </Part>
        <Part title="What is not known">
          <Facts icon={<CircleHelp className={styles.doubt} />} facts={unknown} />
          {unknown.length === 0 && <p>Nothing: the file’s content settles it.</p>}
        </Part>
      </div>
      {file?.diff && (
        <Part title={verdicts[file.verdict].diffTitle}>
          <Well>
            <DiffView diff={file.diff} />
          </Well>
        </Part>
      )}
      {changes && changes.files.length > 0 && (
        <Part title="What changed since it started">
          <Well>
            <CallChangesView changes={{ ...changes, notCovered: [] }} />
          </Well>
        </Part>
      )}
      {command?.output && (
        <Part title={command.exitCode === null ? 'Output so far' : 'Output'}>
          <Output fromEnd>{command.output.replace(/^\n+/, '')}</Output>
        </Part>
      )}
    </div>
  );
}

function Part({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className={styles.part}>
      <div className={styles.partTitle}>
        <h3>{title}</h3>
        {aside}
      </div>
      {children}
    </div>
  );
}

function Facts({ icon, facts }: { icon: ReactNode; facts: string[] }): ReactNode {
  return (
    <ul className={styles.facts}>
      {facts.map((fact) => (
        <li key={fact}>
          {icon}
          {fact}
        </li>
      ))}
    </ul>
  );
}

interface SurvivorsProps {
  callId: string;
  survivors: NonNullable<CallReview['command']>['survivors'];
  onChange(): void;
}

function Survivors({ callId, survivors, onChange }: SurvivorsProps): ReactNode {
  const id = useSessionId();
  const [isBusy, run] = useAction();
  const stop = (
    <Button
      variant="danger"
      size="small"
      disabled={isBusy}
      onClick={() => run(call('session.stopSurvivors', { id, callId })).then(onChange)}
    >
      {survivors.length > 1 ? 'Stop these processes' : 'Stop this process'}
    </Button>
  );
  return (
    <Part title="Still running, and may still change things" aside={stop}>
      <Output>{survivors.map(({ pid, command }) => `${pid}  ${command}`).join('\n')}</Output>
    </Part>
  );
}
