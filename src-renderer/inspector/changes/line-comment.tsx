import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangedFile } from '#shared/api/changes.ts';
import { clip, fenced } from '#shared/format.ts';
import { addToDraft, useFieldDraft } from '../../state/drafts.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { TextArea } from '../../ui/fields.tsx';
import type { SelectedLines } from '../code/diff-editor.tsx';
import styles from './changes.module.css';

export interface Quoted extends SelectedLines {
  path: string;
  /** Of the versions in which the lines were selected. */
  revision: string;
  /** The later of those is what the disk holds. */
  isCurrent: boolean;
}

interface LineCommentProps {
  selected?: Quoted;
  files: ChangedFile[];
  onDone(): void;
}

/** A request is pinned whole, so a long selection is named by its lines and only begun. */
const quoteLength = 1500;

/** Shown while lines are selected. A comment that has been begun keeps its lines until it is added or discarded. */
export function LineComment({ selected, files, onDone }: LineCommentProps): ReactNode {
  const [draft, setDraft] = useFieldDraft<{ text: string; about: Quoted } | undefined>('line-comment', undefined);
  const isShown = (quoted: Quoted): boolean =>
    files.some(({ path, revision }) => path === quoted.path && revision === quoted.revision);
  const about = draft?.text ? draft.about : selected && isShown(selected) && selected;
  if (!about) return null;

  const { path, first, last, side } = about;
  const isOutdated = !about.isCurrent || !isShown(about);
  const version = side === 'before' ? ' (before the change)' : isOutdated ? ' (in an earlier version)' : '';
  const place = `${path}:${first}${last > first ? `-${last}` : ''}${version}`;
  const close = (): void => {
    setDraft(undefined);
    onDone();
  };
  const add = (): void => {
    addToDraft(`${place}\n${fenced(clip(about.text, quoteLength))}\n${draft?.text ?? ''}`);
    close();
  };
  return (
    <div className={styles.comment}>
      <code title={place}>{place}</code>
      <IconButton size="small" icon={X} label="Discard the comment" onClick={close} />
      <div className={styles.commentRow}>
        <TextArea
          aria-label="Comment on the selected lines"
          placeholder="Comment on these lines"
          value={draft?.text ?? ''}
          onChange={(event) => setDraft({ text: event.target.value, about })}
          onEnter={add}
        />
        <Button onClick={add}>Add to message</Button>
      </div>
    </div>
  );
}
