import { CircleCheck, FileDiff, FileQuestion, SquareTerminal, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Receipt } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';
import { caveats } from '#shared/session/receipt.ts';
import { call } from '../../state/connection.ts';
import { inspect } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { DiffCounts } from '../../ui/diff-view.tsx';
import styles from './receipt.module.css';

const listedFiles = 5;

/** What the log proves about the request that the `final` event `seq` answered. */
export function ReceiptView({ receipt, seq }: { receipt: Receipt; seq: number }): ReactNode {
  const { files, command_files: byCommands = [], check } = receipt;
  const id = useSessionId();
  const doubts = caveats(receipt);
  const changed = files.length + byCommands.length;
  if (doubts.length === 0 && changed === 0 && !check) {
    return (
      <p className={styles.nothing} role="note" aria-label="Receipt">
        No file edited, no command run
      </p>
    );
  }

  const isProven = doubts.length === 0 && check?.is_check;
  const showChanges = (path?: string): unknown => attempt(inspectTurn(id, seq, path));
  return (
    <div className={styles.receipt} role="note" aria-label="Receipt">
      <div className={styles.verdict} data-verdict={doubts.length > 0 ? 'doubt' : isProven ? 'proven' : 'plain'}>
        {doubts.length > 0 ? <TriangleAlert /> : isProven ? <CircleCheck /> : <SquareTerminal />}
        <p>
          <strong>{doubts.join(' ') || (isProven ? 'The last check passed.' : 'No check was run.')}</strong>{' '}
          <span>{changed > 0 ? `${count(changed, 'file')} changed` : 'No file edited'}.</span>
        </p>
        {files.length > 0 && (
          <Button size="small" onClick={() => showChanges()}>
            Review or undo
          </Button>
        )}
      </div>
      <div className={styles.facts}>
        {files.slice(0, listedFiles).map((file) => (
          <button key={file.path} type="button" onClick={() => showChanges(file.path)}>
            <FileDiff />
            <span className={styles.name}>{file.path}</span> <DiffCounts {...file} />
          </button>
        ))}
        {files.length > listedFiles && (
          <button type="button" onClick={() => showChanges()}>
            <FileDiff />
            <span className={styles.name}>and {files.length - listedFiles} more</span>
          </button>
        )}
        {byCommands.length > 0 && (
          <p title={byCommands.join('\n')}>
            <FileQuestion />
            <span className={styles.name}>{byCommands.join(', ')}</span> <small>changed while commands ran</small>
          </p>
        )}
        {check && (
          <button type="button" onClick={() => inspect({ tab: 'call', callId: check.call_id })}>
            <SquareTerminal />
            <code className={styles.name}>{oneLine(check.command, 200)}</code> <small>{outcomeOf(check)}</small>
          </button>
        )}
      </div>
    </div>
  );
}

/** A request that paused for a reply spans several turns, so the change may lie in an earlier one than the answer. */
async function inspectTurn(id: string, beforeSeq: number, path: string | undefined): Promise<void> {
  const { turns } = await call('changes.list', { id });
  const changing = turns.findLast(
    ({ turn, files }) => turn < beforeSeq && files.some((file) => !path || file.path === path),
  );
  inspect({ tab: 'changes', turnSeq: changing?.turn, path });
}

function outcomeOf({ status, exit_code }: NonNullable<Receipt['check']>): string {
  if (status === 'running') return 'no exit code yet';
  if (status === 'unknown') return 'outcome unknown';
  return exit_code === null ? 'no exit code' : `exit ${exit_code}`;
}
