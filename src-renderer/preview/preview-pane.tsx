import { Globe, Unplug } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { PageState } from '#shared/api/preview.ts';
import { call, onPush, useConnection } from '../state/connection.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, Notice } from '../ui/states.tsx';
import { Console } from './console.tsx';
import styles from './preview.module.css';
import { Stage } from './stage.tsx';
import { Toolbar } from './toolbar.tsx';
import { useServers } from './use-servers.ts';

export function PreviewPane({ id }: { id: string }): ReactNode {
  const page = usePage(id);
  const ports = useServers(id);
  const [foreign, setForeign] = useState<{ url: string; name: string }>();
  if (page === undefined) return null;

  function open(url: string, admit?: boolean): Promise<boolean> {
    const opening = call('preview.open', { id, url, admit });
    return attempt(opening.then(({ foreign: name }) => setForeign(name ? { url, name } : undefined)));
  }
  return (
    <div className={styles.pane}>
      <Toolbar id={id} page={page} ports={ports} onOpen={open} />
      {foreign && (
        <div className={styles.notice}>
          <Notice
            tone="needs-you"
            action={
              <>
                <Button size="small" onClick={() => setForeign(undefined)}>
                  Cancel
                </Button>
                <Button size="small" onClick={() => open(foreign.url, true)}>
                  Open it
                </Button>
              </>
            }
          >
            This session did not start {foreign.name}. The agent can read what you open here.
          </Notice>
        </div>
      )}
      {!page && (
        <EmptyState
          icon={Globe}
          action={ports.map((port) => (
            <Button key={port} onClick={() => open(`${port}`)}>
              Open localhost:{port}
            </Button>
          ))}
        >
          {ports.length > 0
            ? 'A server of this session is listening.'
            : 'When this session starts a server, you can open its page here.'}
        </EmptyState>
      )}
      {page?.problem && (
        <EmptyState icon={Unplug} action={<Button onClick={() => open('')}>Try again</Button>}>
          {page.problem}
        </EmptyState>
      )}
      {page && !page.problem && <Stage id={id} page={page} />}
      {page && <Console entries={page.console} />}
    </div>
  );
}

/** Undefined until the core has answered, and null while the session has no page. */
function usePage(id: string): PageState | null | undefined {
  const restarts = useConnection((connection) => connection.restarts);
  const [page, setPage] = useState<PageState | null>();
  useEffect(() => {
    call('preview.state', { id }).then(setPage, () => setPage(null));
    return onPush('preview.changed', (changed) => changed.id === id && setPage(changed.page));
  }, [id, restarts]);
  return page;
}
