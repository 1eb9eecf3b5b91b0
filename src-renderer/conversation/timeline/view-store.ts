import { create } from 'zustand';
import type { EventOf } from '#shared/events.ts';
import { useSession } from '../../session/session-store.ts';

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

useSession.subscribe(({ id }, before) => {
  if (id !== before.id) useView.setState({ open: {} }, true);
});
