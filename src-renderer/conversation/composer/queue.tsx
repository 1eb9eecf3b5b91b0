import { ListEnd, Pencil, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { QueueChange } from '#shared/api/sessions.ts';
import type { Data } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';
import { call } from '../../state/connection.ts';
import { focusComposer, useFieldDraft } from '../../state/drafts.ts';
import { useSession } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { Select } from '../../ui/menu.tsx';
import styles from './composer.module.css';

const timings = [
  { value: 'queue', label: 'After the answer', description: 'Waits until this request is done.' },
  { value: 'steer', label: 'At the next step', description: 'Steers this request. A running tool finishes first.' },
];

export function Queue(): ReactNode {
  const queue = useSession(({ state }) => state.queue);
  if (queue.length === 0) return null;
  return (
    <ul className={styles.queue} aria-label="Queued messages">
      {queue.map((queued) => (
        <QueuedMessage key={queued.id} queued={queued} />
      ))}
    </ul>
  );
}

function QueuedMessage({ queued }: { queued: Data<'queued'> }): ReactNode {
  const { id: queueId, text, steering, held, attachments = [] } = queued;
  const id = useSessionId();
  const [edited, setEdited] = useFieldDraft(`queued:${queueId}`, text);
  const change = (fields: QueueChange): Promise<boolean> => attempt(call('queue.edit', { id, queueId, ...fields }));
  const canSave = edited.trim() !== '' || attachments.length > 0;

  async function endEdit(fields: QueueChange): Promise<void> {
    if (!(await change(fields))) return;
    setEdited(undefined);
    focusComposer();
  }
  const save = (): unknown => canSave && endEdit({ text: edited });
  const remove = (
    <IconButton
      size="small"
      icon={X}
      label="Remove the queued message"
      onClick={() => attempt(call('queue.remove', { id, queueId }))}
    />
  );

  if (held) {
    return (
      <li className={styles.editing}>
        <TextArea
          autoFocus
          aria-label="Queued message"
          value={edited}
          onChange={({ target }) => setEdited(target.value)}
          onKeyDown={({ key }) => key === 'Escape' && endEdit({})}
          onEnter={save}
        />
        <small>Held until you save</small>
        <Button size="small" variant="ghost" title="Queue it again as it was" onClick={() => endEdit({})}>
          Cancel
        </Button>
        <Button size="small" disabled={!canSave} onClick={save}>
          Save
        </Button>
        {remove}
      </li>
    );
  }
  return (
    <li>
      <ListEnd />
      <span className={styles.queuedText}>{oneLine(text, 300)}</span>
      {attachments.length > 0 && <small>{count(attachments.length, 'attachment')}</small>}
      <Select
        label="Send"
        variant="ghost"
        size="small"
        value={steering ? 'steer' : 'queue'}
        options={timings}
        onChange={(timing) => change({ steering: timing === 'steer' })}
      />
      <IconButton size="small" icon={Pencil} label="Edit the queued message" onClick={() => change({ held: true })} />
      {remove}
    </li>
  );
}
