import { create } from 'zustand';
import { messageOf } from '#shared/errors.ts';

export interface Toast {
  text: string;
  /** A failure stays until it is dismissed. */
  tone: 'plain' | 'broken';
}

const shownMs = 5000;
export const useToasts = create<Toast[]>(() => []);

export function toast(text: string, tone: Toast['tone'] = 'plain'): void {
  const added = { text, tone };
  useToasts.setState((toasts) => [...toasts.filter((other) => other.text !== text).slice(-2), added], true);
  if (tone === 'plain') setTimeout(() => dismissToast(added), shownMs);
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
    toast(messageOf(error), 'broken');
    return false;
  }
}
