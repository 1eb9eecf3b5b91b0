/** The result of `work`, or undefined as soon as the signal aborts. The work itself goes on. */
export async function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
  let giveUp = (): void => {};
  const aborted = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  if (signal.aborted) giveUp();
  signal.addEventListener('abort', giveUp);
  return Promise.race([aborted, work]).finally(() => signal.removeEventListener('abort', giveUp));
}
