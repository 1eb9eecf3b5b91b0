import type { ReactNode } from 'react';
import type { JobInfo } from '#shared/api/terminal.ts';
import { call } from '../state/connection.ts';
import { attempt } from '../state/toast.ts';
import type { RunningCommand } from '../state/use-foreground-command.ts';
import { Button } from '../ui/button.tsx';
import { CommandOutput } from './command-output.tsx';
import styles from './terminal.module.css';

export function ForegroundCommand({ id, command }: { id: string; command: RunningCommand }): ReactNode {
  const { callId, awaitsInput } = command;
  const type = (text: string): Promise<void> => call('command.write', { id, text });
  return (
    <>
      <div className={styles.status} data-waiting={awaitsInput}>
        <p title={command.text}>
          {awaitsInput
            ? 'Waiting for input. What you type below goes to the command.'
            : 'The agent’s command. What you type goes to it.'}
        </p>
        <Button size="small" onClick={() => attempt(type('\x03'))}>
          Interrupt
        </Button>
      </div>
      <CommandOutput
        callId={callId}
        read={async () => (await call('call.detail', { id, callId })).terminal}
        onType={type}
      />
    </>
  );
}

export function Job({ id, job }: { id: string; job: JobInfo }): ReactNode {
  const named = { id, jobId: job.id };
  const ending = job.exitCode === null ? 'Ended' : `Ended with exit code ${job.exitCode}`;
  return (
    <>
      <div className={styles.status}>
        <p title={job.command}>
          {job.running ? 'Running in the background' : ending} · <code>{job.command}</code>
        </p>
        {job.running && (
          <Button size="small" onClick={() => attempt(call('jobs.stop', named))}>
            Stop job
          </Button>
        )}
      </div>
      <CommandOutput
        callId={job.callId}
        read={() => call('jobs.read', named)}
        onType={job.running ? (text) => call('jobs.write', { ...named, text }) : undefined}
      />
    </>
  );
}
