import { resolve } from 'node:path';
import { type Connection, realFolder } from '#core/api/index.ts';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { Options } from './options.ts';
import type { Output } from './output.ts';

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** A folder's sessions include those that work in its worktrees. */
function isIn(folder: string): (session: SessionSummary) => boolean {
  const real = realFolder(folder);
  return ({ project, workspace }) => project === real || workspace === real;
}

/** The one used last comes first. */
export async function sessionsIn(api: Connection, folder: string): Promise<SessionSummary[]> {
  return (await api.call('sessions.list', {})).filter(isIn(folder)).sort((a, b) => b.updatedAt - a.updatedAt);
}

/** The session that `--session` or `--continue` names. */
export async function namedSession(
  api: Connection,
  options: Options,
): Promise<{ id: string; dir: string } | undefined> {
  const folder = resolve(options.workspace ?? '.');
  const id = options.continue ? (await sessionsIn(api, folder))[0]?.id : options.session;
  if (options.continue && !id) throw new BelayError('NotFound', `There is no session in ${folder} to continue.`);
  return id === undefined ? undefined : api.call('session.locate', { id });
}

export async function listSessions(api: Connection, options: Options, output: Output): Promise<number> {
  const { search: query, workspace: folder = '.' } = options;
  const found = query === undefined ? undefined : await api.call('sessions.search', { query });
  const ids = found && new Set(found.map(({ id }) => id));
  const isHere = isIn(folder);
  const sessions = (await api.call('sessions.list', {}))
    .filter(({ id }) => ids?.has(id) ?? true)
    .sort((a, b) => Number(isHere(b)) - Number(isHere(a)));
  if (options.json) output.closingEvent('sessions', sessions.map(rowOf));
  else if (sessions.length === 0) output.note('No sessions.');
  else output.payload(sessions.map(describeSession).join('\n'));
  return 0;
}

function rowOf({ id, status, workspace, worktree, title, createdAt, updatedAt }: SessionSummary): object {
  const times = { created_at: createdAt, updated_at: updatedAt };
  return { session_id: id, status, workspace, branch: worktree?.branch, title, ...times };
}

/** A program that reads the list gets whole ids. */
export function describeSession({ id, status, createdAt, workspace, worktree, title }: SessionSummary): string {
  // Sweden writes dates as ISO 8601 does: 2027-01-02 17:30. Passing options would build a new formatter for each row.
  const date = new Date(createdAt * 1000).toLocaleString('sv-SE').slice(0, -':00'.length);
  const name = process.stdout.isTTY ? shortId(id) : id;
  return [name, status.padEnd(11), date, workspace, worktree?.branch, title].filter(Boolean).join('  ');
}
