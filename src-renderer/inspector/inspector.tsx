import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { type InspectorView, inspect, useLayout } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { IconButton } from '../ui/button.tsx';
import { Boundary } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { CallPane } from './call/call-pane.tsx';
import { ChangesPane } from './changes/changes-pane.tsx';
import { IntentPane } from './intent/intent-pane.tsx';
import { RequestPane } from './request/request-pane.tsx';
import { UsagePane } from './usage/usage-pane.tsx';

const tabs: { value: InspectorView['tab']; label: string }[] = [
  { value: 'changes', label: 'Changes' },
  { value: 'call', label: 'Call' },
  { value: 'intent', label: 'Intent' },
  { value: 'request', label: 'Prompt' },
  { value: 'usage', label: 'Usage' },
];

export function Inspector(): ReactNode {
  const view = useLayout((layout) => layout.inspector);
  const id = useSession((session) => session.id);
  if (!view || !id) return null;
  return (
    <Tabs
      label="Inspector views"
      value={view.tab}
      tabs={tabs}
      onChange={(tab) => inspect({ tab })}
      actions={<IconButton icon={X} label="Close the inspector" command="inspector.toggle" />}
    >
      <Boundary key={view.tab}>
        {view.tab === 'changes' && <ChangesPane id={id} turn={view.turnSeq} against={view.against} path={view.path} />}
        {view.tab === 'call' && <CallPane id={id} callId={view.callId} />}
        {view.tab === 'intent' && <IntentPane id={id} />}
        {view.tab === 'request' && <RequestPane id={id} seq={view.seq} />}
        {view.tab === 'usage' && <UsagePane id={id} />}
      </Boundary>
    </Tabs>
  );
}
