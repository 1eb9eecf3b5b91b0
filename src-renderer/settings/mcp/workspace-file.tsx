import type { ReactNode } from 'react';
import type { McpStatus } from '#shared/api/extensions.ts';
import { whatChanged } from '#shared/wording/mcp.ts';
import { call } from '../../state/connection.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/states.tsx';
import styles from './mcp.module.css';
import { LaunchLines } from './server-report.tsx';

interface WorkspaceFileProps {
  workspace: string;
  file: NonNullable<McpStatus['workspaceFile']>;
}

/** Shows what the project's own file would run, and takes the user's agreement to exactly that. */
export function WorkspaceFile({ workspace, file: { hash, trust, changed, servers } }: WorkspaceFileProps): ReactNode {
  const agreeTo = (agreed: string | null): unknown => attempt(call('mcp.trust', { workspace, hash: agreed }));
  if (trust === 'agreed') {
    return (
      <div className={styles.footer}>
        <p className={styles.meta}>You allowed the servers in this project's .mcp.json.</p>
        <Button size="small" variant="ghost" onClick={() => agreeTo(null)}>
          Stop allowing
        </Button>
      </div>
    );
  }
  return (
    <section className={styles.stack} aria-label="This project's servers">
      <Notice tone="needs-you">
        This project's{' '}
        {trust === 'changed'
          ? `${whatChanged(changed)} since you allowed its servers`
          : '.mcp.json brings servers of its own'}
        . They would run with your permissions, so nothing starts until you allow them.
      </Notice>
      {servers.map((server) => (
        <div key={server.name} className={styles.entry}>
          <strong>{server.name}</strong>
          <LaunchLines {...server} />
        </div>
      ))}
      <div className={styles.actions}>
        <Button onClick={() => agreeTo(hash)}>Allow and start</Button>
      </div>
    </section>
  );
}
