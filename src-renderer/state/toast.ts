import { create } from 'zustand';
import { messageOf } from '#shared/errors.ts';

export interface Toast {
  text: string;
  tone: 'plain' | 'broken';
  /** What failed: a method of the API, or a session by its id. */
  cause?: string;
}

const shownMs = { plain: 5000, failedAttempt: 20_000 };
export const useToasts = create<Toast[]>(() => []);

/** A failure stays until it is dismissed, or until its `cause` is over. */
export function toast(text: string, tone: Toast['tone'] = 'plain', cause?: string): Toast {
  const added = { text, tone, cause };
  useToasts.setState((toasts) => [...toasts.filter((other) => other.text !== text).slice(-2), added], true);
  if (tone === 'plain') setTimeout(() => dismissToast(added), shownMs.plain);
  return added;
}

/** Takes away the failures of something that has since worked. */
export function dismissFailuresOf(cause: string): void {
  for (const shown of useToasts.getState()) if (shown.cause === cause) dismissToast(shown);
}

export function dismissToast(dismissed: Toast): void {
  useToasts.setState((toasts) => toasts.filter((other) => other !== dismissed), true);
}

/** Awaits what a click started. A failure is shown, and the answer is whether it worked. */
export async function attempt(work: Promise<unknown>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    const cause = error instanceof Error && typeof error.cause === 'string' ? error.cause : undefined;
    const shown = toast(messageOf(error), 'broken', cause);
    // Its cause may also end outside the window, where nothing tells us.
    setTimeout(() => dismissToast(shown), shownMs.failedAttempt);
    return false;
  }
}
