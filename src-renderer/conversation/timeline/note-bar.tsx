import { NotebookPen } from 'lucide-react';
import type { ReactNode } from 'react';
import { oneLine } from '#shared/format.ts';
import { useSession } from '../../state/session-store.ts';
import { Scrollable } from '../../ui/scrollable.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import parts from '../parts/parts.module.css';
import { Line } from './line.tsx';
import styles from './timeline.module.css';
import { useIsOpen } from './view-store.ts';

/** The agent's current plan and findings, which stay above the timeline as they stay in its view. */
export function NoteBar(): ReactNode {
  const note = useSession(({ state }) => state.note?.text);
  const isOpen = useIsOpen('note');
  if (!note) return null;
  return (
    <div className={styles.bar}>
      <div className={parts.column}>
        <Line
          icon={<NotebookPen />}
          label="The agent’s note"
          target={isOpen ? 'Its own claims, which Belay has not checked' : gistOf(note)}
          toggle={{ id: 'note', isOpen }}
        >
          {isOpen && (
            <Scrollable className={styles.note}>
              <Markdown text={note} />
            </Scrollable>
          )}
        </Line>
      </div>
    </div>
  );
}

/** How far a checklist has got, or else the note's start without its list and heading marks. */
function gistOf(note: string): string {
  const tasks = [...note.matchAll(/^\s*(?:[-*]|\d+\.) \[([ xX])\] (.*)/gm)];
  if (tasks.length === 0)
    return oneLine(
      note
        .trim()
        .replace(/^\s*(?:#+|[-*]) /gm, '')
        .replace(/\s*\n\s*/g, ' · '),
      200,
    );
  const open = tasks.filter(([, mark]) => mark === ' ');
  const next = open[0] ? ` · Next: ${open[0][2]}` : '';
  return oneLine(`${tasks.length - open.length} of ${tasks.length} done${next}`, 200);
}
