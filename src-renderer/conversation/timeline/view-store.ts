import { create } from 'zustand';
import type { EventOf } from '#shared/events/index.ts';
import { useSession } from '../../state/session-store.ts';

/** What the reader has done to the timeline. It lives outside the rows, which unmount as they scroll away. */
interface View {
  /** By the id of a row or a call. */
  open: Record<string, boolean>;
  /** The match that find is on. */
  found?: { seq: number; query: string };
  resending?: EventOf<'user'>;
  previewing?: File;
}

export const useView = create<View>(() => ({ open: {} }));

export function setOpen(id: string, isOpen: boolean): void {
  useView.setState(({ open }) => ({ open: { ...open, [id]: isOpen } }));
}

export function useIsOpen(id: string): boolean {
  return useView(({ open }) => open[id] ?? false);
}

/** The open rows of the sessions that were left. */
const leftOpen = new Map<string | null, View['open']>();

useSession.subscribe(({ id }, before) => {
  if (id === before.id) return;
  leftOpen.set(before.id, useView.getState().open);
  useView.setState({ open: leftOpen.get(id) ?? {} }, true);
});
