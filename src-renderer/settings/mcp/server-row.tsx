import { ChevronDown, ChevronUp, LogOut, RotateCw, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { McpServerStatus } from '#shared/api/extensions.ts';
import { count } from '#shared/format.ts';
import { call } from '../../state/connection.ts';
import { attempt } from '../../state/toast.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Switch } from '../../ui/fields.tsx';
import styles from './mcp.module.css';
import { LaunchLines, ServerOutput, ServerState, ServerTrouble } from './server-report.tsx';
import { SignIn } from './sign-in.tsx';

export function ServerRow({ server, workspace }: { server: McpServerStatus; workspace?: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [isRemoving, setRemoving] = useState(false);
  const { name, scope, state, signIn, tools, prompts, resources } = server;
  const facts = [
    signIn === 'done' && 'You are signed in.',
    prompts > 0 && `${count(prompts, 'prompt')}: type / in a message.`,
    resources > 0 && `${count(resources, 'resource')}: type @ in a message.`,
  ].filter(Boolean);
  const which = { workspace, name };

  return (
    <li className={styles.server} aria-label={name}>
      <div className={styles.head}>
        <Switch
          label={name}
          checked={state !== 'off'}
          onChange={(enabled) => attempt(call('mcp.switch', { ...which, enabled }))}
        />
        {scope === 'workspace' && <span className={styles.meta}>This project</span>}
        <ServerState server={server} />
        <IconButton
          icon={RotateCw}
          label={`Restart ${name}`}
          disabled={state === 'off'}
          onClick={() => attempt(call('mcp.restart', which))}
        />
        <IconButton
          icon={isOpen ? ChevronUp : ChevronDown}
          label={`Details of ${name}`}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
      </div>
      <div className={styles.body}>
        <ServerTrouble server={server} />
        <SignIn server={server} workspace={workspace} isOpen={isOpen} />
        {isOpen && (
          <>
            {server.target && <LaunchLines {...server} />}
            {!server.error && <ServerOutput server={server} />}
            {facts.length > 0 && <p className={styles.meta}>{facts.join(' ')}</p>}
            <div className={styles.buttons}>
              {signIn === 'done' && (
                <Button size="small" icon={LogOut} onClick={() => attempt(call('mcp.signOut', which))}>
                  Sign out
                </Button>
              )}
              {scope === 'user' && (
                <Button size="small" icon={Trash2} onClick={() => setRemoving(true)}>
                  Remove
                </Button>
              )}
            </div>
            {tools.length > 0 && (
              <ul className={styles.tools} aria-label={`Tools of ${name}`}>
                {tools.map(({ name: tool, description, enabled, problem }) => (
                  <li key={tool}>
                    {problem ? (
                      <span className={styles.unusable}>{tool}</span>
                    ) : (
                      <Switch
                        label={tool}
                        checked={enabled}
                        onChange={(on) => attempt(call('mcp.switch', { ...which, tool, enabled: on }))}
                      />
                    )}
                    <p className={styles.meta}>{problem ?? description}</p>
                  </li>
                ))}
              </ul>
            )}
          </>
        )}
      </div>
      {isRemoving && (
        <Dialog
          title={`Remove ${name}?`}
          description="Its entry is deleted, with any token or sign-in. Switching it off keeps both."
          onClose={() => setRemoving(false)}
          cancel="Cancel"
          actions={
            <Button variant="danger" onClick={() => attempt(call('mcp.remove', which))}>
              Remove
            </Button>
          }
        />
      )}
    </li>
  );
}
