import { Plug, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFieldDraft } from '../../state/drafts.ts';
import { useWorkspace } from '../../state/layout-store.ts';
import { useMcpChanges, useOnWindowFocus, useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { EmptyState, ErrorState, Notice } from '../../ui/states.tsx';
import { AddServer, type NewServer } from './add-server.tsx';
import styles from './mcp.module.css';
import { ServerRow } from './server-row.tsx';
import { WorkspaceFile } from './workspace-file.tsx';

export function McpSettings(): ReactNode {
  const workspace = useWorkspace() ?? undefined;
  const changes = useMcpChanges();
  const [typed, setTyped] = useFieldDraft<NewServer | undefined>('mcp-server', undefined, {
    owner: 'settings',
    secret: true,
  });

  const loading = useQuery('mcp.load', { workspace });
  const { data: status, failure = loading.failure } = useQuery('mcp.status', { workspace }, changes);
  useOnWindowFocus(loading.reload);

  if (failure) return <ErrorState failure={failure} onRetry={loading.reload} />;
  if (!status) return null;
  const { file, servers, problems, workspaceFile } = status;
  const isEmpty = servers.length === 0 && problems.length === 0 && !workspaceFile;
  const addButton = (
    <Button
      icon={Plus}
      variant={isEmpty ? 'primary' : 'secondary'}
      onClick={() => setTyped({ text: '', name: '', inputs: {} })}
    >
      Add a server
    </Button>
  );

  return (
    <div className={styles.pane}>
      {problems.map((problem) => (
        <Notice key={problem} tone="broken">
          {problem}
        </Notice>
      ))}
      {workspace && workspaceFile && <WorkspaceFile workspace={workspace} file={workspaceFile} />}
      {servers.length > 0 && (
        <ul className={styles.servers} aria-label="Servers">
          {servers.map((server) => (
            <ServerRow key={server.name} server={server} workspace={workspace} />
          ))}
        </ul>
      )}
      {typed && <AddServer workspace={workspace} typed={typed} onChange={setTyped} />}
      {!typed && isEmpty && (
        <EmptyState icon={Plug} title="No servers yet" action={addButton}>
          An MCP server gives the agent more tools, such as your issue tracker or your database.
        </EmptyState>
      )}
      {!typed && !isEmpty && (
        <div className={styles.footer}>
          {addButton}
          <p className={styles.meta}>Kept in {file}</p>
        </div>
      )}
    </div>
  );
}
