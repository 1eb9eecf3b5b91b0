import { CircleCheck, FileDiff, FileQuestion, GitCommitHorizontal, SquareTerminal, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Receipt } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';
import { type Check, caveats, checksOf, isGreen, lastRuns } from '#shared/session/receipt.ts';
import { call } from '../../state/connection.ts';
import { inspect } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { DiffCounts } from '../../ui/diff-view.tsx';
import styles from './receipt.module.css';

const listedFiles = 5;
const statusNames = { created: 'new', deleted: 'deleted', renamed: 'moved' };

/** What the log proves about the request that the `final` event `seq` answered. */
export function ReceiptView({ receipt, seq }: { receipt: Receipt; seq: number }): ReactNode {
  const { files, command_files: byCommands = [], left_out: leftOut = [], users_committed: yours = [], check } = receipt;
  const checks = checksOf(receipt);
  const id = useSessionId();
  const doubts = caveats(receipt);
  const changed = files.length + byCommands.length;
  if (doubts.length === 0 && changed === 0 && !check) {
    return (
      <p className={styles.nothing} role="note" aria-label="Receipt">
        No file changed, no command run
      </p>
    );
  }

  const isProven = isGreen(receipt);
  const passed = checks.length > 1 ? `All ${checks.length} checks passed.` : 'The last check passed.';
  const showChanges = (path?: string): unknown => attempt(inspectTurn(id, seq, path));
  return (
    <div className={styles.receipt} role="note" aria-label="Receipt">
      <div className={styles.verdict} data-verdict={doubts.length > 0 ? 'doubt' : isProven ? 'proven' : 'plain'}>
        {doubts.length > 0 ? <TriangleAlert /> : isProven ? <CircleCheck /> : <SquareTerminal />}
        <p>
          <strong>{doubts.join(' ') || (isProven ? passed : 'No check was run.')}</strong>{' '}
          {(changed > 0 || (leftOut.length === 0 && !receipt.untracked)) && (
            <span>{changed > 0 ? count(changed, 'file') : 'No file'} changed.</span>
          )}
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
            <span className={styles.name}>{file.path}</span> {file.status && <small>{statusNames[file.status]} </small>}
            <DiffCounts {...file} />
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
        {leftOut.length > 0 && (
          <p title={leftOut.join('\n')}>
            <FileQuestion />
            <span className={styles.name}>{leftOut.join(', ')}</span> <small>changed, with no copy</small>
          </p>
        )}
        {yours.length > 0 && (
          <p title={yours.join('\n')}>
            <GitCommitHorizontal />
            <span className={styles.name}>{yours.join(', ')}</span> <small>committed, and held work of yours</small>
          </p>
        )}
        {lastRuns(receipt).map((run) => (
          <button key={run.call_id} type="button" onClick={() => inspect({ tab: 'call', callId: run.call_id })}>
            <SquareTerminal />
            <code className={styles.name}>{oneLine(run.command, 200)}</code> <small>{outcomeOf(run)}</small>
          </button>
        ))}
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

function outcomeOf({ status, exit_code, stopped }: Omit<Check, 'name'>): string {
  if (stopped) return 'stopped';
  if (status === 'error' && exit_code === 0) return 'failed in a pipeline';
  if (status === 'running') return 'no exit code yet';
  if (status === 'unknown') return 'outcome unknown';
  return exit_code === null ? 'no exit code' : `exit ${exit_code}`;
}
