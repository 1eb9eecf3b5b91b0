import type { PageEvent, PageOrder } from './preview.ts';
import type { SessionSummary } from './sessions.ts';
import type { Reply } from './table.ts';

/** An order for a session's previewed page. */
export interface PageRequest {
  kind: 'page';
  sessionId: string;
  order: PageOrder;
}

/** What the core asks of Electron's main process. It goes with an `id`, which the `reply` has too. */
export type Question = PageRequest | { kind: 'proxy'; url: string };

/** What the main process tells the core. */
export type ToCore =
  /** Each carries a port: to a newly loaded page, or to the sample's core. */
  | { kind: 'window' | 'sample' }
  | { kind: 'keys'; byName: Record<string, string> }
  | { kind: 'reply'; id: number; reply: Reply }
  | { kind: 'page-event'; sessionId: string; event: PageEvent }
  | { kind: 'quit' };

export type FromCore =
  /** Those that it could not save. */
  | { kind: 'keys'; byName: Record<string, string> }
  /** For notifications, sleep and the warning on quitting. */
  | { kind: 'changed'; summary: SessionSummary }
  | { kind: 'start-sample' }
  | (Question & { id: number });
