import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';

// This file is also the thread's entry. Import it only on demand, so that it stays a file of its own in a build, and
// import nothing of Belay's here or in markdown.ts, or each thread would load the whole core.

interface Job {
  htmlPage: { html: string; href: string };
}

const maxHeapMb = 1500;

/** `htmlToMarkdown` in a thread of its own. A large page takes seconds, and every session shares the main thread. */
export async function markdownInThread(html: string, { href }: URL, signal: AbortSignal): Promise<string> {
  const thread = new Worker(new URL(import.meta.url), {
    workerData: { htmlPage: { html, href } } satisfies Job,
    resourceLimits: { maxOldGenerationSizeMb: maxHeapMb },
  });
  try {
    const [markdown] = await once(thread, 'message', { signal });
    return markdown;
  } finally {
    // Nobody waits any more for an error that is already on its way.
    await thread.on('error', () => {}).terminate();
  }
}

const page = (workerData as Partial<Job> | null)?.htmlPage;
if (page) {
  void import('./markdown.ts').then(({ htmlToMarkdown }) =>
    parentPort?.postMessage(htmlToMarkdown(page.html, new URL(page.href))),
  );
}
