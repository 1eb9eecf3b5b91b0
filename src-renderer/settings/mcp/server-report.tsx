import type { ReactNode } from 'react';
import type { McpLaunchView, McpServerStatus } from '#shared/api/extensions.ts';
import { count } from '#shared/format.ts';
import { Scrollable } from '../../ui/scrollable.tsx';
import { Spinner } from '../../ui/states.tsx';
import styles from './mcp.module.css';

// The parts of a server's status that saved servers, trials and a workspace's file show alike.

export function ServerState({ server: { state, signIn, tools } }: { server: McpServerStatus }): ReactNode {
  const inUse = tools.filter(({ enabled, problem }) => enabled && !problem).length;
  const ready = `${inUse < tools.length ? `${inUse} of ` : ''}${count(tools.length, 'tool')}`;
  const label = { idle: 'Starts when needed', starting: 'Starting', ready, failed: 'Failed', off: 'Off' }[state];
  if (signIn === 'needed') {
    return (
      <span className={styles.state} data-state="needs-you" role="status">
        Needs a sign-in
      </span>
    );
  }
  return (
    <span className={styles.state} data-state={state} role="status">
      {state === 'starting' && <Spinner />}
      {label}
    </span>
  );
}

export function LaunchLines({ target, details }: McpLaunchView): ReactNode {
  return <pre className={styles.code}>{[target, ...details].join('\n').trim()}</pre>;
}

/** What the user should know without asking: the error, with the program's own words, and the notes. */
export function ServerTrouble({ server }: { server: McpServerStatus }): ReactNode {
  return (
    <>
      {server.error && server.signIn !== 'needed' && <p className={styles.error}>{server.error}</p>}
      {server.error && <ServerOutput server={server} />}
      {server.notes.length > 0 && <p className={styles.meta}>{server.notes.join(' ')}</p>}
    </>
  );
}

export function ServerOutput({ server: { name, stderr } }: { server: McpServerStatus }): ReactNode {
  if (!stderr) return null;
  return (
    <Scrollable className={styles.output} role="region" aria-label={`Output of ${name}`}>
      <pre className={styles.code}>{stderr}</pre>
    </Scrollable>
  );
}
