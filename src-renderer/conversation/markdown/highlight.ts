import { startTransition, useEffect, useRef, useState } from 'react';

export interface ColouredLine {
  text: string;
  tokens: { offset: number; content: string; color?: string }[];
}

export interface HighlightRequest {
  code: string;
  language: string;
}

const maxColouredCodeLength = 40_000;
let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Colours for `code`, or for an earlier state of it while it streams. Unchanged lines keep their identity. */
export function useColouredLines(code: string, language: string): ColouredLine[] {
  const [lines, setLines] = useState<ColouredLine[]>([]);
  const wanted = useRef<HighlightRequest>(undefined);
  useEffect(() => {
    if (!language || code.length > maxColouredCodeLength) return undefined;
    const request = { code, language };
    wanted.current = request;
    queue = queue.then(async () => {
      if (wanted.current !== request) return;
      const fresh = await askWorker(request);
      const keep = (known: ColouredLine[]): ColouredLine[] =>
        fresh.map((line, index) => (known[index]?.text === line.text ? known[index] : line));
      startTransition(() => setLines(keep));
    });
    return () => {
      wanted.current = undefined;
    };
  }, [code, language]);
  return lines;
}

/** Compiling a grammar takes a good part of a second, which the page's own thread cannot spare. */
function askWorker(request: HighlightRequest): Promise<ColouredLine[]> {
  worker ??= new Worker(new URL('./highlight-worker.ts', import.meta.url), { type: 'module' });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(request, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      resolve(data);
    };
  });
}
