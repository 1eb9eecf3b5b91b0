import { Shield, ShieldAlert, ShieldCheck, ShieldOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Mode } from '#shared/settings.ts';
import { describeSandbox, modeOptions } from '#shared/wording/modes.ts';
import { useWorkspace } from '../../state/layout-store.ts';
import { useSession } from '../../state/session-store.ts';
import { useQuery } from '../../state/use-query.ts';
import { Select } from '../../ui/menu.tsx';

const icons = { on: ShieldCheck, off: Shield, unavailable: ShieldAlert };

/** Says what can happen without asking, and changes it. */
export function ModeChip({ mode, onChange }: { mode: Mode; onChange(mode: Mode): void }): ReactNode {
  const id = useSession((session) => session.id ?? undefined);
  const workspace = useWorkspace() ?? undefined;
  // A run finds out whether undo covers the folder.
  const isRunning = useSession(({ live }) => live.running);
  const sandbox = useQuery('sandbox.status', { id, workspace }, isRunning).data;
  const options = modeOptions(sandbox);
  return (
    <Select
      label="Mode"
      variant="ghost"
      icon={mode === 'full' ? ShieldOff : icons[sandbox?.state ?? 'off']}
      title={options.find(({ value }) => value === mode)?.description}
      value={mode}
      options={options}
      note={sandbox && describeSandbox(sandbox)}
      onChange={onChange}
    />
  );
}
