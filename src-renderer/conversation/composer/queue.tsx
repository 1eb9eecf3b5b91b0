import { ListEnd, Pencil, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Data } from '#shared/events/index.ts';
import { count, oneLine } from '#shared/format.ts';
import { call } from '../../state/connection.ts';
import { focusComposer } from '../../state/drafts.ts';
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
  const { id: queueId, text, steering, attachments = [] } = queued;
  const id = useSessionId();
  const [edited, setEdited] = useState<string>();
  const change = (fields: { text?: string; steering?: boolean }): Promise<boolean> =>
    attempt(call('queue.edit', { id, queueId, text, steering, ...fields }));

  function stopEditing(): void {
    setEdited(undefined);
    focusComposer();
  }
  async function save(): Promise<void> {
    if (await change({ text: edited })) stopEditing();
  }

  if (edited !== undefined) {
    return (
      <li>
        <TextArea
          autoFocus
          aria-label="Queued message"
          value={edited}
          onChange={({ target }) => setEdited(target.value)}
          onKeyDown={({ key }) => key === 'Escape' && stopEditing()}
          onEnter={save}
        />
        <Button size="small" onClick={save}>
          Save
        </Button>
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
      <IconButton size="small" icon={Pencil} label="Edit the queued message" onClick={() => setEdited(text)} />
      <IconButton
        size="small"
        icon={X}
        label="Remove the queued message"
        onClick={() => attempt(call('queue.remove', { id, queueId }))}
      />
    </li>
  );
}
