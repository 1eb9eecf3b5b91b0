import type { PageEvent, PageOrder } from './preview.ts';
import type { SessionSummary } from './sessions.ts';
import type { Reply } from './table.ts';

/** An order for a session's previewed page. The `page-reply` with the same `id` answers it. */
export interface PageRequest {
  kind: 'page';
  id: number;
  sessionId: string;
  order: PageOrder;
}

/** What Electron's main process tells the core. `window` carries the port to a newly loaded page, and `sample` the one to the sample's core. */
export type ToCore =
  | { kind: 'window' | 'sample' }
  | { kind: 'keys'; byName: Record<string, string> }
  | { kind: 'proxy'; id: number; rule: string }
  | { kind: 'page-reply'; id: number; reply: Reply }
  | { kind: 'page-event'; sessionId: string; event: PageEvent }
  | { kind: 'quit' };

/** The core tells it how sessions stand, for notifications, sleep and the warning on quitting, and which keys it could not save. It asks for the system's proxy. */
export type FromCore =
  | { kind: 'keys'; byName: Record<string, string> }
  | { kind: 'changed'; summary: SessionSummary }
  | { kind: 'start-sample' }
  | PageRequest
  | { kind: 'proxy'; id: number; url: string };
