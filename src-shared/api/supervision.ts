import type { SessionSummary } from './sessions.ts';

/** What Electron's main process tells the core. `window` carries the port to a newly loaded page, and `sample` the one to the sample's core. */
export type ToCore =
  | { kind: 'window' | 'sample' }
  | { kind: 'keys'; byName: Record<string, string> }
  | { kind: 'proxy'; id: number; rule: string }
  | { kind: 'quit' };

/** The core tells it how sessions stand, for notifications, sleep and the warning on quitting, and which keys it could not save. It asks for the system's proxy. */
export type FromCore =
  | { kind: 'keys'; byName: Record<string, string> }
  | { kind: 'changed'; summary: SessionSummary }
  | { kind: 'start-sample' }
  | { kind: 'proxy'; id: number; url: string };
