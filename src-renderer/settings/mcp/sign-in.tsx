import { LogIn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { McpServerStatus } from '#shared/api/extensions.ts';
import { messageOf } from '#shared/errors.ts';
import { call } from '../../state/connection.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { Spinner } from '../../ui/states.tsx';
import styles from './mcp.module.css';

interface SignInProps {
  server: McpServerStatus;
  workspace?: string;
  /** The server's details are shown, and with them a sign-in that it has not asked for. */
  isOpen: boolean;
}

/** Offers the sign-in that a server needs, and follows it while the user is in their browser. */
export function SignIn({ server, workspace, isOpen }: SignInProps): ReactNode {
  const { name, state, signIn, signInPage } = server;
  const which = { workspace, name };
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();

  async function begin(): Promise<void> {
    setBusy(true);
    setFailure(undefined);
    try {
      const { url, opened } = await call('mcp.signIn', which);
      if (!opened) void attempt(call('desktop.openLink', { url }));
      await call('mcp.awaitSignIn', which);
    } catch (error) {
      setFailure(messageOf(error));
    }
    setBusy(false);
  }

  if (signInPage) {
    return (
      <div className={styles.buttons}>
        <Spinner />
        <p className={styles.meta}>Sign in at {new URL(signInPage).host} in your browser.</p>
        <Button size="small" onClick={() => attempt(call('desktop.copy', { text: signInPage }))}>
          Copy the link
        </Button>
        <Button size="small" onClick={() => attempt(call('mcp.cancelSignIn', which))}>
          Cancel
        </Button>
      </div>
    );
  }
  const isNeeded = signIn === 'needed';
  if (!isNeeded && !(isOpen && signIn === 'possible')) return null;
  return (
    <>
      {failure && (
        <p className={styles.error} role="alert">
          {failure}
        </p>
      )}
      <div className={styles.buttons}>
        <Button
          size="small"
          variant={isNeeded ? 'primary' : 'secondary'}
          icon={LogIn}
          disabled={isBusy}
          onClick={begin}
        >
          Sign in
        </Button>
        <p className={styles.meta}>
          {isNeeded && state === 'ready' && 'A call needed more access. '}This opens your browser.
        </p>
      </div>
    </>
  );
}
