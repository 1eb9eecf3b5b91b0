import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import { oneLine } from '#shared/format.ts';
import { Scrollable } from '../../ui/scrollable.tsx';
import { useStreams } from '../streams.ts';
import { Line } from './line.tsx';
import type { RowOf } from './rows.ts';
import styles from './timeline.module.css';
import { useIsOpen, useView } from './view-store.ts';

const glimpseLength = 160;

/** What the model thought, folded to one line. While it streams, the line shows its latest paragraph. */
export function ReasoningRow({ row }: { row: RowOf<'reasoning'> }): ReactNode {
  const { id, streaming, thoughts } = row;
  const text = useStreams((streams) => (streaming ? streams.reasoning : '')).trim();
  const foundSeq = useView(({ found }) => found?.part === 'reasoning' && found.seq);
  const isThinking = useStreams((streams) => streaming && !streams.text);
  const isOpen = useIsOpen(id);
  const glimpse = isThinking && !isOpen && oneLine(text.slice(text.lastIndexOf('\n') + 1), glimpseLength);
  return (
    <Line
      icon={<Brain />}
      label={isThinking ? 'Thinking' : 'Thought'}
      target={glimpse && `· ${glimpse}`}
      tone="quiet"
      toggle={{ id, isOpen }}
    >
      {isOpen && (
        <Scrollable className={styles.reasoning}>
          {text}
          {thoughts.map((thought) => (
            <p key={thought.seq} data-searched={thought.seq === foundSeq ? '' : undefined}>
              {thought.text}
            </p>
          ))}
        </Scrollable>
      )}
    </Line>
  );
}
