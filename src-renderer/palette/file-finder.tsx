import { type ReactNode, useState } from 'react';
import { placeOf } from '../state/file-mentions.ts';
import { showFile, useWorkspace } from '../state/layout-store.ts';
import { useQuery } from '../state/use-query.ts';
import { Picker } from './picker.tsx';

export function FileFinder(): ReactNode {
  const workspace = useWorkspace() ?? '';
  const [query, setQuery] = useState('');
  const { path: wanted, line } = placeOf(query.trim().replace(/:$/, ''));
  const listed = useQuery('workspace.files', { workspace, query: wanted });
  // The list leaves out ignored files, and knows no absolute paths.
  const named = useQuery('file.resolve', { workspace, path: wanted });
  const failure = listed.failure ?? named.failure;
  const isStale = !failure && (listed.data === undefined || named.data === undefined);

  // The list stays up between two keystrokes.
  const [shown, setShown] = useState<string[]>();
  const paths = isStale ? shown : [...new Set([named.data ?? [], listed.data ?? []].flat())];
  if (paths?.join() !== shown?.join()) setShown(paths);

  const found = (paths ?? []).map((path) => ({
    key: path,
    title: path.slice(path.lastIndexOf('/') + 1),
    hint: path.slice(0, Math.max(0, path.lastIndexOf('/'))),
    run: () => showFile({ path, line }),
  }));
  return (
    <Picker
      title="Go to file"
      label="File name"
      placeholder="Find a file by name. Add :12 for a line."
      query={query}
      onQuery={setQuery}
      found={found}
      isStale={isStale}
      remark={failure?.message ?? (isStale ? 'Looking…' : 'No file has that name.')}
    />
  );
}
