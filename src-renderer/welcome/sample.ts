import { call } from '../connection/connection.ts';
import { useQuery } from '../connection/use-query.ts';
import { useWorkspace } from '../frame/layout-store.ts';
import { openSession } from '../session/session-store.ts';

export async function startSample(): Promise<void> {
  const { workspace, request } = await call('sample.create', {});
  const { id } = await call('session.start', { workspace, mode: 'edit', text: request });
  openSession(id);
}

/** Whether the folder on screen is a copy of the sample, whose model is a script. Undefined until that is known. */
export function useIsSample(): boolean | undefined {
  const workspace = useWorkspace();
  const root = useQuery('sample.root', {}).data;
  return root === undefined ? undefined : Boolean(workspace?.startsWith(root));
}
