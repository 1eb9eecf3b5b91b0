import {
  ChevronDown,
  CircleCheck,
  CircleDot,
  CircleX,
  MessageSquarePlus,
  Plus,
  SquareTerminal,
  Trash2,
} from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { fenced, oneLine } from '#shared/format.ts';
import { addToDraft } from '../state/drafts.ts';
import { useLayout, useWorkspace } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { attempt } from '../state/toast.ts';
import { useForegroundCommand } from '../state/use-foreground-command.ts';
import { useJobs } from '../state/use-query.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { EmptyState, Notice } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { ForegroundCommand, Job } from './agent-commands.tsx';
import { addShell, closeShell, type Shell, startShell, useShells } from './shells.ts';
import styles from './terminal.module.css';

const tabLabelLength = 20;

/** The drawer also mounts when the session changes beneath it, which is no request for a shell or for the focus. */
let isNewlyOpened = true;
useLayout.subscribe(({ terminalOpen }) => {
  isNewlyOpened ||= !terminalOpen;
});

export function TerminalDrawer(): ReactNode {
  const workspace = useWorkspace() ?? '';
  const id = useSession((session) => session.id);
  const shells = useShells().filter((shell) => shell.workspace === workspace);
  const command = useForegroundCommand();
  const { data: jobs = [], failure } = useJobs(id);

  // Only the user's own choice takes the focus, so that keys meant for the message never reach a terminal.
  const [chosen, setChosen] = useState<{ value?: string; takesFocus?: boolean }>({});
  const choose = (value?: string): void => setChosen({ value, takesFocus: true });
  const newShell = (): void => choose(addShell(workspace));
  const content = useRef<HTMLDivElement>(null);
  const waiting = command?.awaitsInput ? command.callId : undefined;
  useEffect(() => {
    if (waiting && !content.current?.contains(document.activeElement)) setChosen({ value: waiting });
  }, [waiting]);
  useEffect(() => {
    const { terminalJob } = useLayout.getState();
    if (isNewlyOpened)
      choose((terminalJob && `job-${terminalJob}`) ?? waiting ?? shells[0]?.terminalId ?? addShell(workspace));
    isNewlyOpened = false;
  }, []);
  useEffect(() => {
    const isWalkingTabs = document.activeElement?.matches('[role=tab]:focus-visible');
    if (chosen.takesFocus && !isWalkingTabs) content.current?.querySelector('textarea')?.focus();
  }, [chosen]);

  const tabs = [
    ...shells.map((shell) => ({ value: shell.terminalId, label: `Shell ${shell.number}`, icon: SquareTerminal })),
    ...(command ? [{ value: command.callId, label: oneLine(command.text, tabLabelLength), icon: CircleDot }] : []),
    ...jobs.map((job) => ({
      value: `job-${job.id}`,
      label: oneLine(job.command, tabLabelLength),
      icon: job.running ? CircleDot : job.exitCode ? CircleX : CircleCheck,
    })),
  ];
  const value = (tabs.find((tab) => tab.value === chosen.value) ?? tabs[0])?.value ?? '';
  const shell = shells.find(({ terminalId }) => terminalId === value);
  const job = jobs.find((one) => `job-${one.id}` === value);
  const actions = (
    <>
      {shell && (
        <ShellActions
          key={value}
          shell={shell}
          onEnded={() => choose(shells.findLast((other) => other !== shell)?.terminalId)}
        />
      )}
      <IconButton icon={Plus} label="New shell" repeats onClick={newShell} />
      <IconButton icon={ChevronDown} label="Hide the terminal" command="terminal.toggle" />
    </>
  );

  if (tabs.length === 0) {
    return (
      <EmptyState action={<Button onClick={newShell}>New shell</Button>}>
        Your own shells appear here, beside the commands that the agent has running.
      </EmptyState>
    );
  }
  return (
    <Tabs label="Terminals" value={value} tabs={tabs} onChange={choose} actions={actions}>
      {failure && <Notice tone="broken">The agent’s jobs could not be listed. {failure.message}</Notice>}
      <div ref={content} className={styles.content}>
        {shell && <ShellView key={value} shell={shell} onReplace={newShell} />}
        {id && job && <Job key={id + value} id={id} job={job} />}
        {id && command?.callId === value && <ForegroundCommand key={value} id={id} command={command} />}
      </div>
    </Tabs>
  );
}

function ShellActions({ shell: { terminalId, screen }, onEnded }: { shell: Shell; onEnded(): void }): ReactNode {
  const { terminal } = screen;
  const [hasSelection, setHasSelection] = useState(() => terminal.hasSelection());
  useEffect(() => {
    const listener = terminal.onSelectionChange(() => setHasSelection(terminal.hasSelection()));
    return () => listener.dispose();
  }, [terminal]);
  const end = (): void => {
    void attempt(closeShell(terminalId));
    onEnded();
  };
  const quote = (): void => addToDraft(`From my terminal:\n${fenced(terminal.getSelection().trimEnd())}`);
  return (
    <>
      {hasSelection && <IconButton icon={MessageSquarePlus} label="Add the selection to the message" onClick={quote} />}
      <IconButton icon={Trash2} label="End this shell" onClick={end} />
    </>
  );
}

function ShellView({ shell, onReplace }: { shell: Shell; onReplace(): void }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const { screen, ended, terminalId } = shell;
  useEffect(() => {
    if (parent.current) screen.attach(parent.current);
    void startShell(shell);
    return () => screen.detach();
  }, [screen]);

  const replace = (): void => {
    void attempt(closeShell(terminalId));
    onReplace();
  };
  return (
    <>
      {ended && (
        <div className={styles.status} role="status">
          <p>{ended}</p>
          <Button size="small" onClick={replace}>
            Start again
          </Button>
        </div>
      )}
      <div ref={parent} className={styles.holder} />
    </>
  );
}
