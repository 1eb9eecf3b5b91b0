import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { isExploration } from '#shared/session/exploration.ts';
import { type InspectorView, inspect, useLayout } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { Boundary, lazily } from '../ui/boundary.tsx';
import { IconButton } from '../ui/button.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { CallPane } from './call/call-pane.tsx';
import { ChangesPane } from './changes/changes-pane.tsx';
import { FilePane } from './file/file-pane.tsx';
import { IntentPane } from './intent/intent-pane.tsx';
import { PromptPane } from './prompt/prompt-pane.tsx';
import { UsagePane } from './usage/usage-pane.tsx';

const PreviewPane = lazily(async () => (await import('../preview/preview-pane.tsx')).PreviewPane);

const tabs: { value: InspectorView['tab']; label: string }[] = [
  { value: 'changes', label: 'Changes' },
  { value: 'call', label: 'Call' },
  { value: 'intent', label: 'Intent' },
  { value: 'prompt', label: 'Prompt' },
  { value: 'usage', label: 'Usage' },
  { value: 'preview', label: 'Preview' },
];

/** The others are for changing a session, and an exploration can only be read. */
const explorationTabs = tabs.filter(({ value }) => ['call', 'prompt', 'usage'].includes(value));

const fileTab = { value: 'file', label: 'File' } as const;

export function Inspector(): ReactNode {
  const wanted = useLayout((layout) => layout.inspector);
  const id = useSession((session) => session.id);
  const file = useLayout((layout) => layout.file);
  if (!wanted) return null;
  const offered = [...(isExploration(id) ? explorationTabs : id ? tabs : []), ...(file ? [fileTab] : [])];
  const view: InspectorView =
    isExploration(id) && !offered.some(({ value }) => value === wanted.tab) ? { tab: 'call' } : wanted;
  return (
    <Tabs
      label="Inspector views"
      value={view.tab}
      tabs={offered}
      onChange={(tab) => inspect({ tab })}
      actions={<IconButton icon={X} label="Close the inspector" command="inspector.toggle" />}
    >
      <Boundary key={view.tab}>
        {id && view.tab === 'changes' && (
          <ChangesPane id={id} turn={view.turnSeq} against={view.against} path={view.path} />
        )}
        {id && view.tab === 'call' && <CallPane id={id} callId={view.callId} />}
        {id && view.tab === 'intent' && <IntentPane id={id} />}
        {id && view.tab === 'prompt' && <PromptPane id={id} seq={view.seq} />}
        {id && view.tab === 'usage' && <UsagePane id={id} />}
        {id && view.tab === 'preview' && <PreviewPane id={id} />}
        {view.tab === 'file' && file && <FilePane key={file.path} place={file} />}
      </Boundary>
    </Tabs>
  );
}
