import { create } from 'zustand';
import { call, onReconnect } from './connection.ts';
import { useWorkspace } from './layout-store.ts';
import { openSession } from './session-store.ts';
import { attempt } from './toast.ts';

/** The folder that holds the copies of the sample. */
export const useSampleRoot = create<string | undefined>(() => undefined);

let starting: Promise<void> | undefined;

/** Asking again while it starts makes no second copy. */
export function startSample(): Promise<void> {
  starting ??= copyAndStart().finally(() => {
    starting = undefined;
  });
  return starting;
}

async function copyAndStart(): Promise<void> {
  const { workspace, request } = await call('sample.create', {});
  const { id } = await call('session.start', { workspace, mode: 'edit', text: request });
  openSession(id);
}

/** Whether the folder on screen is a copy of the sample, whose model is a script. Undefined until that is known. */
export function useIsSample(): boolean | undefined {
  const workspace = useWorkspace();
  const root = useSampleRoot();
  return root === undefined ? undefined : Boolean(workspace?.startsWith(root));
}

function learnRoot(): void {
  void attempt(call('sample.root', {}).then((root) => useSampleRoot.setState(root)));
}

onReconnect(learnRoot);
learnRoot();
