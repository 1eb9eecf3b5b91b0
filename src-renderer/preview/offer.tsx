import { Globe } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { call, onPush } from '../state/connection.ts';
import { inspect, useLayout } from '../state/layout-store.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { useServers } from './use-servers.ts';

/** The way to the preview, for as long as one of the session's commands listens on a port. */
export function PreviewOffer({ id }: { id: string }): ReactNode {
  const ports = useServers(id);
  const isShown = useLayout(({ inspector }) => inspector?.tab === 'preview');
  // The agent's page comes into view, unless the user is looking at something else there.
  useEffect(
    () =>
      onPush(
        'desktop.pageCreated',
        (page) => page.id === id && !useLayout.getState().inspector && inspect({ tab: 'preview' }),
      ),
    [id],
  );
  if (ports.length === 0 || isShown) return null;

  async function show(): Promise<void> {
    inspect({ tab: 'preview' });
    if (ports.length === 1 && !(await call('preview.state', { id })))
      await call('preview.open', { id, url: `${ports[0]}` });
  }
  const title = ports.map((port) => `localhost:${port}`).join('\n');
  return (
    <Button variant="ghost" size="small" icon={Globe} title={title} onClick={() => attempt(show())}>
      Preview
    </Button>
  );
}
