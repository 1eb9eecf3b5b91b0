import { dirname, join } from 'node:path';
import type { ToolResult } from '../../log/call.ts';
import { realPath } from '../../platform/real-path.ts';
import { isGitInternal, isSecretFile } from '../../policy/sensitive-paths.ts';
import { isInside } from '../../workspace/paths.ts';
import type { SearchArea, SearchOptions } from '../../workspace/search/search-area.ts';
import type { ToolContext } from '../tool.ts';

/** Search results are leads, not reading matter, so they get less room than a file. */
const maxResultBytes = 12_000;

/** Runs a search that shows nothing which would need an approval of its own. */
export async function runSearch(
  context: ToolContext,
  { root }: SearchArea,
  search: (options: SearchOptions) => Promise<string>,
): Promise<ToolResult> {
  const { workspace, signal, secrets } = context;
  // Sessions keep exact copies of secret files. Only a search that begins among them has been approved for them.
  const sessions = realPath(dirname(context.folder.dir));
  const passesSessions = isInside(root.path, sessions) && root.path !== sessions;
  const text = await search({
    workspace,
    signal,
    maxBytes: Math.min(maxResultBytes, context.resultBytes - 500),
    redact: (shown) => secrets.redact(shown),
    mayShow(path): boolean {
      const file = join(root.path, path);
      return (
        !isSecretFile(file) &&
        !secrets.isFile(file) &&
        !isGitInternal(path) &&
        !(passesSessions && isInside(sessions, file))
      );
    },
  });
  return signal.aborted ? { status: 'error', cancelled: true, text: 'Stopped.' } : { status: 'ok', text };
}
