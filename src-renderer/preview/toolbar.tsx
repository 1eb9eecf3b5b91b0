import {
  ArrowLeft,
  type LucideIcon,
  Maximize,
  Monitor,
  RotateCw,
  Smartphone,
  SquareDashedMousePointer,
  X,
} from 'lucide-react';
import { type ReactNode, useEffect, useId, useState } from 'react';
import type { PageState } from '#shared/api/preview.ts';
import { fenced } from '#shared/format.ts';
import type { PageSize } from '#shared/page.ts';
import { call } from '../state/connection.ts';
import { addToDraft, useFieldDraft } from '../state/drafts.ts';
import { attempt } from '../state/toast.ts';
import { IconButton } from '../ui/button.tsx';
import { TextField } from '../ui/fields.tsx';
import styles from './preview.module.css';

const sizes: [PageSize, LucideIcon, string][] = [
  ['fit', Maximize, 'Fit the pane'],
  ['phone', Smartphone, 'Phone width'],
  ['desktop', Monitor, 'Desktop width'],
];

interface ToolbarProps {
  id: string;
  page: PageState | null;
  ports: number[];
  /** Resolves to whether it was opened. */
  onOpen(url: string): Promise<boolean>;
}

export function Toolbar({ id, page, ports, onOpen }: ToolbarProps): ReactNode {
  const [typed, setTyped] = useFieldDraft<string | undefined>('preview-address', undefined, { secret: true });
  const serverList = useId();
  const address = typed ?? page?.url ?? '';
  return (
    <div className={styles.toolbar} aria-busy={page?.isLoading}>
      <IconButton
        icon={ArrowLeft}
        label="Back"
        disabled={!page}
        onClick={() => attempt(call('preview.back', { id }))}
      />
      <IconButton icon={RotateCw} label="Reload" disabled={!page} onClick={() => onOpen('')} />
      <TextField
        className={styles.address}
        aria-label="Address"
        placeholder="localhost:3000"
        list={ports.length > 1 ? serverList : undefined}
        value={address}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={({ key }) => key === 'Escape' && setTyped(undefined)}
        onEnter={async () => (await onOpen(address)) && setTyped(undefined)}
      />
      <datalist id={serverList}>
        {ports.map((port) => (
          <option key={port} value={`http://localhost:${port}/`} />
        ))}
      </datalist>
      {page && (
        <>
          {sizes.map(([size, icon, label]) => (
            <IconButton
              key={size}
              icon={icon}
              label={label}
              aria-pressed={page.size === size}
              onClick={() => attempt(call('preview.resize', { id, size }))}
            />
          ))}
          <PickButton id={id} />
          <IconButton icon={X} label="Close the page" onClick={() => attempt(call('preview.close', { id }))} />
        </>
      )}
    </div>
  );
}

function PickButton({ id }: { id: string }): ReactNode {
  const [isPicking, setPicking] = useState(false);
  useEffect(() => {
    if (!isPicking) return undefined;
    let isCurrent = true;
    const picked = call('preview.pick', { id }).then((element) => {
      if (element && isCurrent)
        addToDraft(`This element of ${element.url}:\n${fenced(`${element.selector}\n${element.html}`)}`);
    });
    void attempt(picked).then(() => isCurrent && setPicking(false));
    return () => {
      isCurrent = false;
      void attempt(call('preview.stopPicking', { id }));
    };
  }, [id, isPicking]);
  return (
    <IconButton
      icon={SquareDashedMousePointer}
      label="Add an element to my message"
      aria-pressed={isPicking}
      onClick={() => setPicking(!isPicking)}
      onKeyDown={({ key }) => key === 'Escape' && setPicking(false)}
    />
  );
}
