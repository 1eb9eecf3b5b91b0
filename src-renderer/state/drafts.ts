import { del, get, set } from 'idb-keyval';
import { useEffect, useMemo } from 'react';
import { create } from 'zustand';
import { runCommand } from './commands.ts';
import { useLayout } from './layout-store.ts';
import { useSession } from './session-store.ts';
import { attempt } from './toast.ts';

// The one home of what the user has typed and not yet sent: a message, or the value of any other field.

export interface Draft {
  text: string;
  files: File[];
}

// Text is kept in localStorage, which is there before the first keystroke. Files are too large for it.
const useDrafts = create<Record<string, Draft>>(() => ({}));
const noFiles: File[] = [];
const useFields = create<Record<string, unknown>>(() => ({}));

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

interface FieldOptions {
  /** What the field is about, such as a folder. By default the session on screen. */
  owner?: string;
  /** It may hold a key or a password, so it never goes to disk and lasts only until the window closes. */
  secret?: boolean;
}

/**
 * Like `useState`, but the value outlives its component, a change of session and a restart. It must be plain JSON.
 * Setting `undefined` discards it, and the field is back at `initial`.
 */
export function useFieldDraft<Value>(
  name: string,
  initial: Value,
  { owner, secret }: FieldOptions = {},
): [Value, (value: Value | undefined) => void] {
  const sessionId = useSession(({ id }) => id);
  const key = `field:${owner ?? sessionId ?? draftKey()}:${name}`;
  const saved = useMemo(() => JSON.parse(localStorage.getItem(key) ?? 'null'), [key]);
  const value = useFields((fields) => (key in fields ? fields[key] : saved));
  return [value ?? initial, (next) => setField(key, next, secret)];
}

function setField(key: string, value: unknown, secret = false): void {
  useFields.setState({ [key]: value });
  if (value === undefined || secret) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
}

/** Forgets all that was typed for a session. */
export function discardDrafts(sessionId: string): void {
  for (const key of Object.keys(localStorage)) if (key.startsWith(`field:${sessionId}:`)) setField(key, undefined);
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
