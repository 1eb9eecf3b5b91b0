import { del, get, set } from 'idb-keyval';
import { useEffect } from 'react';
import { create } from 'zustand';
import { runCommand } from './commands.ts';
import { useLayout } from './layout-store.ts';
import { useSession } from './session-store.ts';
import { attempt } from './toast.ts';

export interface Draft {
  text: string;
  files: File[];
}

// Text is kept in localStorage, which is there before the first keystroke. Files are too large for it.
const useDrafts = create<Record<string, Draft>>(() => ({}));
const noFiles: File[] = [];

/** A draft belongs to its session, or before there is one, to its folder. */
export function draftKey(): string {
  return useSession.getState().id ?? `new:${useLayout.getState().workspace}`;
}

export function draftOf(key: string): Draft {
  return useDrafts.getState()[key] ?? { text: localStorage.getItem(`draft:${key}`) ?? '', files: noFiles };
}

export function useDraft(key: string): Draft {
  useEffect(() => restore(key), [key]);
  return useDrafts((drafts) => drafts[key]) ?? draftOf(key);
}

export function changeDraft(key: string, change: (draft: Draft) => Partial<Draft>): void {
  restore(key);
  const before = draftOf(key);
  const { text, files } = { ...before, ...change(before) };
  useDrafts.setState({ [key]: { text, files } });
  const name = `draft:${key}`;
  if (files !== before.files) void attempt(files.length > 0 ? set(name, files) : del(name));
  if (text) localStorage.setItem(name, text);
  else localStorage.removeItem(name);
}

/** Adds a paragraph to the draft on screen. */
export function addToDraft(paragraph: string): void {
  changeDraft(draftKey(), ({ text }) => ({ text: text.trim() ? `${text.trimEnd()}\n\n${paragraph}` : paragraph }));
  focusComposer();
}

export function discardDraft(sessionId: string): void {
  useDrafts.setState({ [sessionId]: { text: '', files: noFiles } });
  changeDraft(sessionId, () => ({ files: [] }));
}

export function focusComposer(): void {
  runCommand('composer.focus');
}

function restore(key: string): void {
  if (key in useDrafts.getState()) return;
  useDrafts.setState({ [key]: draftOf(key) });
  const restored = get<File[]>(`draft:${key}`).then((saved) => {
    if (saved) changeDraft(key, ({ files }) => ({ files: [...saved, ...files] }));
  });
  void attempt(restored);
}
