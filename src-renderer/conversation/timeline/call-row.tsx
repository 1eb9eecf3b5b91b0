import {
  AppWindow,
  BookOpen,
  FilePlus,
  FileText,
  FolderSearch,
  Globe,
  History,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  NotebookPen,
  Pencil,
  Plug,
  Search,
  SquareTerminal,
  Telescope,
  Wrench,
} from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { count, oneLine } from '#shared/format.ts';
import { type CallState, isUnderway, stateNow } from '#shared/session/calls.ts';
import { useSession } from '../../state/session-store.ts';
import { useLiveness } from '../../state/status.ts';
import { DiffCounts } from '../../ui/diff-view.tsx';
import { Spinner } from '../../ui/states.tsx';
import { Elapsed, formatSeconds } from '../parts/elapsed.tsx';
import { useOutputTail } from '../parts/output.tsx';
import { CallDetail } from './call-detail.tsx';
import { countLooks, verbOf, withoutCd } from './call-words.ts';
import { ExplorationLink } from './exploration-link.tsx';
import { Line, type Tone } from './line.tsx';
import type { RowOf, ShownCall } from './rows.ts';
import { StoredAttachments } from './stored-attachments.tsx';
import styles from './timeline.module.css';
import { useIsOpen, useView } from './view-store.ts';

const liveLines = 5;
const icons = new Map<string, LucideIcon>([
  ['read', FileText],
  ['write', FilePlus],
  ['edit', Pencil],
  ['bash', SquareTerminal],
  ['process', SquareTerminal],
  ['grep', Search],
  ['glob', FolderSearch],
  ['recall', History],
  ['fetch', Globe],
  ['explore', Telescope],
  ['note', NotebookPen],
  ['question', MessageCircleQuestion],
  ['plan', ListChecks],
  ['browser', AppWindow],
  ['skill', BookOpen],
  ['mcp_search', Plug],
]);
const tones: Partial<Record<CallState, Tone>> = {
  approval: 'needs-you',
  waiting: 'needs-you',
  unknown: 'needs-you',
  failed: 'broken',
};

export function CallsRow({ row: { id, calls } }: { row: RowOf<'calls'> }): ReactNode {
  // A call that was open stays in sight when others join it.
  const isOpen = useView(({ open }) => open[id] ?? calls.some((call) => open[call.id]));
  const live = useLiveness();
  const lines = calls.map((call) => <CallLine key={call.id} call={call} />);
  if (calls.length === 1) return lines;

  const states = calls.map((call) => stateNow(call, live));
  const isWorking = states.some((state) => isUnderway({ state }));
  const failed = states.filter((state) => state === 'failed').length;
  const skipped = states.filter(
    (state) => !['ran', 'failed', 'running', 'approval', 'approved'].includes(state),
  ).length;
  return (
    <Line
      icon={isWorking ? <Spinner /> : <Search />}
      label={isWorking ? 'Looking around' : 'Looked around'}
      target={countLooks(calls)}
      facts={
        <>
          {failed > 0 && <span className={styles.broken}>{failed} failed</span>}
          {skipped > 0 && <span>{skipped} not run</span>}
          {states.includes('approval') && <span className={styles.needsYou}>1 needs approval</span>}
        </>
      }
      toggle={{ id, isOpen }}
    >
      {isOpen && <div>{lines}</div>}
    </Line>
  );
}

const CallLine = memo(({ call }: { call: ShownCall }) => {
  const { id, tool, target, change, exitCode, endedAt } = call;
  const startedAt = call.started?.time;
  const isOpen = useIsOpen(id);
  const state = stateNow(call, useLiveness());
  const Icon = icons.get(tool) ?? (tool.startsWith('mcp') ? Plug : Wrench);
  const seconds = startedAt && endedAt ? endedAt - startedAt : 0;
  const workspace = useSession((session) => session.state.workspace);
  const { command, folder } = tool === 'bash' ? withoutCd(target, workspace) : { command: target };
  const shownTarget = oneLine(icons.has(tool) ? command : `${tool.replace(/^mcp\./, '')} ${target}`, 300);
  const isPrinting = isUnderway({ state }) && call.effect === 'command';
  return (
    <Line
      icon={state === 'running' || state === 'still_running' ? <Spinner /> : <Icon />}
      label={verbOf(call, state)}
      tone={tones[state]}
      target={tool === 'bash' ? <code>{shownTarget}</code> : shownTarget}
      facts={
        <>
          {folder && <span>in {folder} </span>}
          {change && <DiffCounts {...change} />}
          {state === 'failed' && typeof exitCode === 'number' && (
            <span>
              {exitCode === 0 ? 'in a pipeline' : `exit ${exitCode}`}
              {/* Without it, the next figure reads as part of the code: "exit 1 1 s". */}
              {(seconds >= 1 || !!call.changedPaths?.length) && ','}
            </span>
          )}{' '}
          {!!call.changedPaths?.length && <span>{count(call.changedPaths.length, 'file')} changed </span>}
          {isUnderway({ state }) && startedAt ? <Elapsed since={startedAt} /> : seconds >= 1 && formatSeconds(seconds)}
        </>
      }
      toggle={{ id, isOpen }}
    >
      {isPrinting && <LiveOutput callId={id} lineCount={isOpen ? liveLines * 3 : liveLines} />}
      {call.exploration && <ExplorationLink callId={id} progress={call.exploration} isRunning={state === 'running'} />}
      {!isOpen && tool === 'browser' && call.result?.images && <StoredAttachments attachments={call.result.images} />}
      {isOpen && <CallDetail call={call} state={state} />}
    </Line>
  );
});

function LiveOutput({ callId, lineCount }: { callId: string; lineCount: number }): ReactNode {
  const tail = useOutputTail(callId, lineCount);
  return tail && <pre className={styles.liveOutput}>{tail}</pre>;
}
