import {
  CircleAlert,
  CirclePause,
  CircleStop,
  Cpu,
  FoldVertical,
  GitBranch,
  Info,
  type LucideIcon,
  RotateCw,
  Split,
  Undo2,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '#shared/format.ts';
import { describeSaving } from '#shared/wording/progress.ts';
import { Distribution } from '../parts/distribution.tsx';
import { Output } from '../parts/output.tsx';
import { Line } from './line.tsx';
import type { Remark } from './remarks.ts';
import type { RowOf } from './rows.ts';
import styles from './timeline.module.css';
import { useIsOpen } from './view-store.ts';

const icons: Record<Remark['topic'], LucideIcon> = {
  info: Info,
  model: Cpu,
  retry: RotateCw,
  router: Split,
  undo: Undo2,
  git: GitBranch,
  pause: CirclePause,
  stop: CircleStop,
  error: CircleAlert,
};

export function RemarkRow({ row: { id, remark } }: { row: RowOf<'remark'> }): ReactNode {
  const { topic, text, cause, detail, probabilities } = remark;
  const isOpen = useIsOpen(id);
  const Icon = icons[topic];
  return (
    <Line
      icon={<Icon />}
      label={text}
      target={!isOpen && cause && `· ${cause}`}
      tone={topic === 'error' ? 'broken' : 'quiet'}
      toggle={detail || probabilities ? { id, isOpen } : undefined}
    >
      {isOpen && detail && <Output data-searched="">{detail}</Output>}
      {isOpen && probabilities && <Distribution probabilities={probabilities} />}
    </Line>
  );
}

export function CompactionRow({ row: { id, event } }: { row: RowOf<'compaction'> }): ReactNode {
  const { audience, bytes_after, dropped } = event.data;
  const isOpen = useIsOpen(id);
  return (
    <div className={styles.compaction}>
      <Line
        icon={<FoldVertical />}
        label={`Compacted the ${audience}’s view`}
        tone="quiet"
        facts={bytes_after && describeSaving(event.data)}
        toggle={{ id, isOpen }}
      >
        {isOpen && (
          <p>
            The results of {dropped ? count(dropped.calls, 'older call') : 'older calls'} left its view. Your requests
            stay word for word, everything above is still here, and the agent can recall it.
          </p>
        )}
        {isOpen && dropped && dropped.files.length > 0 && (
          <>
            <p>Files that it no longer sees:</p>
            <Output>{dropped.files.join('\n')}</Output>
          </>
        )}
      </Line>
    </div>
  );
}
