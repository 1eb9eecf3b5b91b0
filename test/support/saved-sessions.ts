import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export type SavedEvent = [kind: string, data: object];

export const answered = (request: string, summary = 'Done.'): SavedEvent[] => [
  ['user', { text: request }],
  ['run_started', { model: 'deepseek-flash', thinking: false }],
  ['final', { status: 'completed', summary }],
];

/** Writes a session's log under `home`, as an earlier launch would have left it. */
export function saveSession(home: string, workspace: string, events: SavedEvent[], ageSeconds = 0) {
  const id = randomBytes(16).toString('hex');
  const log = join(home, 'sessions', id, 'events.jsonl');
  const time = Date.now() / 1000 - ageSeconds;
  const lines = [['session', { workspace, session_id: id }], ...events].map(([kind, data], index) =>
    JSON.stringify({ version: 1, session_id: id, seq: index + 1, time, kind, data }),
  );
  mkdirSync(join(log, '..'), { recursive: true });
  writeFileSync(log, `${lines.join('\n')}\n`);
  return { id, log };
}
