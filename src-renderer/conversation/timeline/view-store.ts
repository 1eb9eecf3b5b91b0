import { create } from 'zustand';
import type { Matches } from '#shared/api/sessions.ts';
import type { EventOf } from '#shared/events/index.ts';
import { useSession } from '../../state/session-store.ts';

/** The match that find is on: number `index`, from 0, of those in one text. */
export interface Found extends Matches {
  query: string;
  index: number;
  /** Formatting hides some of the text's matches, as in a link's address, so the row shows its source. */
  asSource?: boolean;
}

/** What the reader has done to the timeline. It lives outside the rows, which unmount as they scroll away. */
interface View {
  /** By the id of a row or a call. */
  open: Record<string, boolean>;
  found?: Found;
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
