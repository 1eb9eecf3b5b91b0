import { create } from 'zustand';
import { onLiveEvent, useSession } from '../state/session-store.ts';

/** How many files the tracker has been through, while a call of the open session waits for it. */
export const useTrackerProgress = create<{ files?: number }>(() => ({}));

onLiveEvent(({ kind, data }) => {
  if (kind === 'tracker_progress') useTrackerProgress.setState({ files: data.done ? undefined : data.files });
});
useSession.subscribe(({ id, live }, before) => {
  if (id !== before.id || (!live.running && before.live.running)) useTrackerProgress.setState({ files: undefined });
});
