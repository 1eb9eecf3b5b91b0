import type { SessionPushes } from './sessions.ts';

/** What Electron's main process tells the core. `window` carries the port to a newly loaded page. */
export type ToCore = { kind: 'window' } | { kind: 'keys'; byOrigin: Record<string, string> } | { kind: 'quit' };

/** The core tells it only how sessions stand, for notifications, sleep and the warning on quitting. */
export type FromCore = SessionPushes['session.changed'];
