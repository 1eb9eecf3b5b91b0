import { BookOpen, Plug, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '#shared/format.ts';
import { whatChanged } from '#shared/wording/mcp.ts';
import { describeSource } from '#shared/wording/personal.ts';
import { openSettings, useLayout, useWorkspace } from '../state/layout-store.ts';
import { isInterrupted } from '../state/session-rows.ts';
import { openSession, useSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';
import { changeSetting, useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { useMcpChanges, useOnWindowFocus, useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import styles from './conversation.module.css';

// Quiet lines beside the composer, about what the user would otherwise not notice.

/** Why the agent lacks tools that the user may expect. A project's own servers are offered only before a session. */
export function McpHint({ isNew }: { isNew: boolean }): ReactNode {
  const workspace = useWorkspace() ?? undefined;
  const settingsPage = useLayout((layout) => layout.settingsPage);
  // A run may rewrite `.mcp.json`, and so may the user in another window.
  const isRunning = useSession(({ live }) => live.running);
  const revision = `${settingsPage} ${isRunning} ${useMcpChanges()}`;
  const { data: status, reload } = useQuery('mcp.status', { workspace }, revision);
  useOnWindowFocus(reload);

  if (!status) return null;

  const failed = status.servers.filter(({ state, signIn }) => state === 'failed' && signIn !== 'needed');
  const locked = status.servers.find(({ signIn }) => signIn === 'needed');
  const hint = (text: string, action: string): ReactNode => (
    <Hint icon={<Plug />} text={text} action={action} onClick={() => openSettings('mcp')} />
  );
  if (locked) return hint(`The MCP server “${locked.name}” needs a sign-in.`, 'Open Settings');
  if (failed.length > 0) {
    const which = failed.length === 1 ? `The MCP server “${failed[0]?.name}”` : count(failed.length, 'MCP server');
    return hint(`${which} failed.`, 'See why');
  }
  if (status.problems.length > 0) return hint('There is a problem with the MCP settings.', 'See why');
  if (status.workspaceFile?.trust === 'changed') {
    return hint(
      `This folder’s ${whatChanged(status.workspaceFile.changed)}. Its tools are off until you agree again.`,
      'Review it',
    );
  }
  if (!isNew || !status.workspaceFile || status.workspaceFile.trust === 'agreed') return null;
  return hint('This folder names MCP servers. They stay off until you agree to them.', 'Review them');
}

/** Offers what the user keeps for other agents, until they have answered. */
export function PersonalHint(): ReactNode {
  const personal = useSettings(({ settings }) => settings?.personal);
  const unasked = useQuery('personal.list', {}).data?.filter(({ agent }) => personal && personal[agent] === undefined);
  if (!unasked?.length) return null;
  const answer = (used: boolean): void => {
    const answers = Object.fromEntries(unasked.map(({ agent }) => [agent, used]));
    void attempt(changeSetting(['personal'], { ...personal, ...answers }));
  };
  const text = `You keep ${unasked.map(describeSource).join(', and ')}.`;
  return (
    <Hint icon={<BookOpen />} text={text} action="Use them here" onClick={() => answer(true)}>
      <Button size="small" variant="ghost" onClick={() => answer(false)}>
        No thanks
      </Button>
    </Hint>
  );
}

export function InterruptionHint(): ReactNode {
  const here = useWorkspace();
  const id = useSessions(({ sessions }) => sessions?.find((one) => one.project === here && isInterrupted(one))?.id);
  if (!id) return null;
  const text = 'A session in this folder was cut off before it finished.';
  return <Hint icon={<TriangleAlert />} text={text} action="Go back to it" onClick={() => openSession(id)} />;
}

interface HintProps {
  icon: ReactNode;
  text: string;
  action: string;
  onClick(): void;
  children?: ReactNode;
}

function Hint({ icon, text, action, onClick, children }: HintProps): ReactNode {
  return (
    <div className={styles.hint}>
      {icon}
      <p>{text}</p>
      <Button size="small" onClick={onClick}>
        {action}
      </Button>
      {children}
    </div>
  );
}
