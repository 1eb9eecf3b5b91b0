import { type ReactNode, useMemo } from 'react';
import { type FilePlace, mentionsIn } from '../state/file-mentions.ts';
import { showFile, useWorkspace } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { useQuery } from '../state/use-query.ts';
import styles from './file-link.module.css';

/** Each is a question to the core, and a stop for Tab. */
const maxLinks = 200;

/** The workspace's name for the file that `path` means, once it is known that there is one. */
export function useFile(path: string | undefined): string | undefined {
  const workspace = useWorkspace();
  // A run may have made the file, or removed it.
  const isRunning = useSession(({ live }) => live.running);
  return useQuery('file.resolve', workspace && path ? { workspace, path } : null, isRunning).data ?? undefined;
}

interface FileLinkProps extends FilePlace {
  children: ReactNode;
  /** Shown in place of `children` where there is no such file. */
  otherwise?: ReactNode;
}

/** Opens the file in the viewer. Where there is no such file in the workspace, it is plain text. */
export function FileLink({ path, line, children, otherwise = children }: FileLinkProps): ReactNode {
  const file = useFile(path);
  if (!file) return otherwise;
  return (
    <a
      href={`#${file}`}
      title={line ? `${file}:${line}` : file}
      className={styles.link}
      draggable={false}
      onClick={(event) => {
        event.preventDefault();
        showFile({ path: file, line });
      }}
    >
      {children}
    </a>
  );
}

/** Text as it is, with each file that it names as a link. */
export function LinkedText({ text }: { text: string }): ReactNode {
  const mentions = useMemo(() => mentionsIn(text).slice(0, maxLinks), [text]);
  const pieces = mentions.flatMap(({ start, end, ...place }, index) => [
    text.slice(mentions[index - 1]?.end, start),
    <FileLink key={start} {...place}>
      {text.slice(start, end)}
    </FileLink>,
  ]);
  return [...pieces, text.slice(mentions.at(-1)?.end)];
}
