import { SquareArrowOutUpRight } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import type { FileView } from '#shared/api/files.ts';
import { formatBytes } from '#shared/format.ts';
import { useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import type { FilePlace } from '../../state/file-mentions.ts';
import { useWorkspace } from '../../state/layout-store.ts';
import { useOnWindowFocus, useQuery } from '../../state/use-query.ts';
import { IconButton } from '../../ui/button.tsx';
import { Picture } from '../../ui/picture.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { CodeView } from '../code/on-demand.ts';
import { Loaded, Scroller, Title } from '../parts.tsx';
import { useRevision } from '../use-revision.ts';
import styles from './file.module.css';

/** A file of the workspace as it is now, read-only. */
export function FilePane({ place }: { place: FilePlace }): ReactNode {
  const { path } = place;
  const workspace = useWorkspace() ?? '';
  const query = useQuery('file.read', { workspace, path }, useRevision());
  useOnWindowFocus(query.reload);
  const cursorLine = useRef(place.line);
  useCommand('file.edit', () => call('file.openInEditor', { workspace, path, line: cursorLine.current }));

  function show(file: FileView): ReactNode {
    if (file.kind === 'other')
      return <EmptyState>This is neither text nor an image that can be shown here.</EmptyState>;
    if (file.kind === 'image') {
      return (
        <Scroller>
          <Picture data={file.data} mime={file.mime} alt={path} className={styles.image} />
        </Scroller>
      );
    }
    const onCursor = (line: number): void => {
      cursorLine.current = line;
    };
    return <CodeView label={path} path={path} text={file.text} firstLine={1} goTo={place} onCursor={onCursor} />;
  }

  return (
    <>
      <div className={styles.head}>
        <Title
          title={<span title={path}>{path.split('/').at(-1)}</span>}
          detail={[place.line ? `${path}:${place.line}` : path, ...remarksOn(query.data, place)].join(' · ')}
          action={
            <IconButton size="small" icon={SquareArrowOutUpRight} label="Open in your editor" command="file.edit" />
          }
        />
      </div>
      <Loaded query={query}>{show}</Loaded>
    </>
  );
}

function remarksOn(file: FileView | undefined, { line = 1 }: FilePlace): string[] {
  if (file?.kind !== 'text') return file ? [formatBytes(file.bytes)] : [];
  return [
    file.isSecret && 'It holds secrets, so its values are masked',
    file.isCut && `Only the start of its ${formatBytes(file.bytes)}`,
    !file.isCut && file.text.split('\n', line).length < line && 'The file ends before that line',
  ].filter((remark) => remark !== false);
}
