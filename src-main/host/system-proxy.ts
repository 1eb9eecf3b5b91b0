import { setSystemProxy } from '#core/api/index.ts';
import type { FromCore } from '#shared/api/supervision.ts';

const waiting = new Map<number, (rule: string) => void>();
let lastId = 0;

/** Main is asked before each request, since the answer changes when the machine joins another network. */
export function askMainForProxies(): void {
  setSystemProxy(
    (url) =>
      new Promise((resolve) => {
        waiting.set(++lastId, resolve);
        process.parentPort.postMessage({ kind: 'proxy', id: lastId, url } satisfies FromCore);
      }),
  );
}

export function answerProxy({ id, rule }: { id: number; rule: string }): void {
  waiting.get(id)?.(rule);
  waiting.delete(id);
}
