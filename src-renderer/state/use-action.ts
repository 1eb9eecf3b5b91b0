import { useState } from 'react';
import { attempt } from './toast.ts';

/** Runs what a button starts and says that it is underway, so that the buttons can be disabled meanwhile. */
export function useAction(): [isBusy: boolean, run: (work: Promise<unknown>) => Promise<boolean>] {
  const [isBusy, setBusy] = useState(false);
  async function run(work: Promise<unknown>): Promise<boolean> {
    setBusy(true);
    const worked = await attempt(work);
    setBusy(false);
    return worked;
  }
  return [isBusy, run];
}
