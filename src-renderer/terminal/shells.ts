import { create } from 'zustand';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { messageOf } from '#shared/errors.ts';
import { call, onPush } from '../state/connection.ts';
import { useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { Screen } from './screen.ts';

/** One of the user's own terminals. It lives on while the drawer is closed or another folder is open. */
export interface Shell {
  terminalId: string;
  workspace: string;
  /** Counts from 1 within its workspace. */
  number: number;
  screen: Screen;
  isStarted: boolean;
  /** Why it no longer runs. */
  ended?: string;
}

export const useShells = create<Shell[]>(() => []);

export function addShell(workspace: string): string {
  const siblings = useShells.getState().filter((shell) => shell.workspace === workspace);
  const number = (siblings.at(-1)?.number ?? 0) + 1;
  const terminalId = crypto.randomUUID();
  const shell = { terminalId, workspace, number, screen: new Screen(`Shell ${number}`), isStarted: false };
  useShells.setState((shells) => [...shells, shell], true);
  return terminalId;
}

/** Call it once the screen is on the page, so that the first prompt is drawn at the right width. */
export async function startShell({ terminalId, workspace, screen: { terminal } }: Shell): Promise<void> {
  if (shellOf(terminalId)?.isStarted) return;
  change(terminalId, { isStarted: true });
  const size = (): { columns: number; rows: number } => ({ columns: terminal.cols, rows: terminal.rows });
  const opening = call('terminal.open', { terminalId, workspace, ...size() }).then(
    () => undefined,
    (error) => change(terminalId, { ended: messageOf(error) }),
  );
  // Keys that are typed while the shell starts wait for it, in order.
  const onceOpen = async (send: () => Promise<void>): Promise<void> => {
    await opening;
    if (isRunning(terminalId)) await attempt(send());
  };
  terminal.onData((text) => onceOpen(() => call('terminal.write', { terminalId, text })));
  terminal.onResize(() => onceOpen(() => call('terminal.resize', { terminalId, ...size() })));
}

export async function closeShell(terminalId: string): Promise<void> {
  const wasRunning = isRunning(terminalId);
  forget(terminalId);
  if (wasRunning) await call('terminal.close', { terminalId });
}

function shellOf(terminalId: string): Shell | undefined {
  return useShells.getState().find((shell) => shell.terminalId === terminalId);
}

function isRunning(terminalId: string): boolean {
  const shell = shellOf(terminalId);
  return shell !== undefined && shell.ended === undefined;
}

function change(terminalId: string, fields: Partial<Shell>): void {
  useShells.setState((all) => all.map((one) => (one.terminalId === terminalId ? { ...one, ...fields } : one)), true);
}

function forget(terminalId: string): void {
  shellOf(terminalId)?.screen.dispose();
  useShells.setState((shells) => shells.filter((shell) => shell.terminalId !== terminalId), true);
}

onPush('terminal.output', ({ terminalId, text }) => {
  shellOf(terminalId)?.screen.write(text, () => {
    if (isRunning(terminalId)) void attempt(call('terminal.acknowledge', { terminalId, length: text.length }));
  });
});

onPush('terminal.exited', ({ terminalId, exitCode }) => {
  if (exitCode === 0) forget(terminalId);
  else change(terminalId, { ended: `The shell ended with exit code ${exitCode}.` });
});

// Once a worktree is removed, nothing leads to its terminals any more.
useSessions.subscribe(({ sessions }, before) => {
  for (const { terminalId, workspace } of useShells.getState()) {
    const usesIt = (session: SessionSummary): boolean =>
      session.worktree !== undefined && session.workspace === workspace;
    if (before.sessions?.some(usesIt) && !sessions?.some(usesIt)) void attempt(closeShell(terminalId));
  }
});

onPush('desktop.coreStopped', () => {
  for (const { terminalId, ended } of useShells.getState()) {
    change(terminalId, { ended: ended ?? 'The shell ended when Belay’s core stopped.' });
  }
});
