import { dirname, join } from 'node:path';
import { stoppedResult, type ToolResult } from '../../log/call.ts';
import { realPath } from '../../platform/real-path.ts';
import { isGitInternal, isSecretFile } from '../../policy/sensitive-paths.ts';
import { isInside } from '../../workspace/paths.ts';
import type { SearchArea, SearchOptions } from '../../workspace/search/search-area.ts';
import { accessToRead, asCommandsSee } from '../files/scratch.ts';
import type { Plan, ToolContext } from '../tool.ts';

/** Search results are leads, not reading matter, so they get less room than a file. */
const maxResultBytes = 12_000;

type Search = (area: SearchArea, options: SearchOptions) => Promise<string>;

/** The plan that `grep` and `glob` share. */
export async function planSearch(
  context: ToolContext,
  target: string,
  named: SearchArea,
  search: Search,
): Promise<Plan> {
  const area = { ...named, root: await asCommandsSee(context, named.root) };
  return { target, access: accessToRead(area.root), run: () => runSearch(context, area, search) };
}

/** Runs a search that shows nothing which would need an approval of its own. */
async function runSearch(context: ToolContext, area: SearchArea, search: Search): Promise<ToolResult> {
  const { root } = area;
  const { workspace, signal, secrets } = context;
  // Sessions keep exact copies of secret files. Only a search that begins among them has been approved for them.
  const sessions = realPath(dirname(context.folder.dir));
  const passesSessions = isInside(root.path, sessions) && root.path !== sessions;
  const text = await search(area, {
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
  if (signal.aborted) return stoppedResult;
  return { status: 'ok', text: root.isScratch ? text.replaceAll(root.path, () => root.name) : text };
}
