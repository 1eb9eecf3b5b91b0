import { existsSync, statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { OpenedSession, SessionSummary } from '#shared/api/sessions.ts';
import { BelayError, hasCode, toFailure } from '#shared/errors.ts';
import type { SessionEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { type SessionState, statusOf, underwayCalls } from '#shared/session/state.ts';
import { readResult } from '../log/call-record.ts';
import type { SessionFolder } from '../log/folder.ts';
import { isLocked } from '../log/lock.ts';
import { readEvents, readPage } from '../log/log-reader.ts';
import { stateOfDamaged } from '../log/recovery.ts';
import { stampOf } from '../log/state-cache.ts';
import { ifPresent } from '../platform/disk.ts';
import type { Belay } from '../runtime/belay.ts';
import { isFolder } from '../workspace/paths.ts';

// Finding and opening sessions. Nothing here takes the lock or writes an event.

type LogSummary = Omit<SessionSummary, 'workspaceMissing'>;

/** The window lists the sessions whenever it gets the focus. One with no open work changes only with its log. */
const settled = new Map<string, { stamp: string; summary: LogSummary }>();
const eventsPerSlice = 200;

/** Newest first. A damaged session is listed as such, and hides no other. */
export function listSessions(belay: Belay): SessionSummary[] {
  const known = new Map<string, boolean>();
  const exists = (workspace: string): boolean =>
    known.get(workspace) ?? (known.set(workspace, isInReach(workspace)).get(workspace) as boolean);
  const summaries = belay.store.folders().flatMap((folder) => ifPresent(() => summarise(belay, folder, exists)) ?? []);
  return summaries.sort((a, b) => b.createdAt - a.createdAt);
}

export function summarise(belay: Belay, folder: SessionFolder, exists = isInReach): SessionSummary {
  try {
    const summary = summariseIntact(belay, folder);
    return { ...summary, workspaceMissing: !exists(summary.project) };
  } catch (error) {
    if (toFailure(error).code === 'Storage') return summariseUnreadable(folder);
    if (!hasCode(error, 'DamagedLog', 'BadRequest')) throw error;
    return summariseDamaged(folder, exists);
  }
}

function summariseIntact(belay: Belay, folder: SessionFolder): LogSummary {
  const stamp = belay.runtimeOf(folder.id)?.heldState ? undefined : stampOf(statSync(folder.log));
  const known = settled.get(folder.dir);
  if (known && known.stamp === stamp) return known.summary;
  const state = belay.stateOf(folder);
  const { id, project, workspace, worktree, title, createdAt, updatedAt } = state;
  const status = isHeldElsewhere(belay, folder, state) ? 'working' : statusOf(state, belay.liveness(id));
  const summary = { id, project, workspace, worktree, title, status, createdAt, updatedAt };
  if (stamp && !hasOpenWork(state)) settled.set(folder.dir, { stamp, summary });
  return summary;
}

export function openSession(belay: Belay, id: string): OpenedSession {
  const folder = belay.store.folder(id);
  const state = belay.stateOf(folder);
  const heldElsewhere = isHeldElsewhere(belay, folder, state);
  const live = heldElsewhere ? { running: true, commandRunning: false } : belay.liveness(id);
  return { ...readPage(folder), state, live, heldElsewhere, workspaceMissing: !isInReach(state.project) };
}

export function assertNotElsewhere(belay: Belay, id: string): void {
  if (!isHeldElsewhere(belay, belay.store.folder(id), belay.state(id))) return;
  throw new BelayError(
    'SessionLocked',
    'Another Belay window or command is working in this session. Wait for that run, or stop it there.',
  );
}

/** Another process's call in progress must not be taken for an interrupted one. */
function isHeldElsewhere(belay: Belay, folder: SessionFolder, state: SessionState): boolean {
  return hasOpenWork(state) && !belay.runtimeOf(folder.id)?.heldState && isLocked(folder);
}

function hasOpenWork(state: SessionState): boolean {
  return state.inRun || underwayCalls(state).length > 0;
}

/** Also false for a folder that the system hides from us, so that it hides no session. */
function isInReach(workspace: string): boolean {
  return existsSync(workspace) && isFolder(workspace);
}

/** As when Belay was once run with sudo. Opening it gives the system's reason. */
function summariseUnreadable({ id, dir }: SessionFolder): SessionSummary {
  const time = statSync(dir).mtimeMs / 1000;
  const title = 'A session that cannot be read';
  return {
    id,
    project: '',
    workspace: '',
    title,
    status: 'damaged',
    createdAt: time,
    updatedAt: time,
    workspaceMissing: false,
  };
}

function summariseDamaged(folder: SessionFolder, exists: (workspace: string) => boolean): SessionSummary {
  const { project, workspace, title } = stateOfDamaged(folder);
  const { birthtimeMs, mtimeMs } = statSync(folder.log);
  const times = { createdAt: birthtimeMs / 1000, updatedAt: mtimeMs / 1000 };
  return { id: folder.id, project, workspace, title, status: 'damaged', ...times, workspaceMissing: !exists(project) };
}

/** The sessions whose title, requests and answers hold every word of the query. */
export function searchSessions(belay: Belay, query: string): { id: string; excerpt: string }[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return listSessions(belay).flatMap(({ id, status }) => {
    if (status === 'damaged') return [];
    const { title, requests } = belay.state(id);
    const texts = [...requests.flatMap(({ text, answer }) => [text, answer ?? '']), title];
    const excerpts = words.map((word) => excerptOf(texts, word));
    return excerpts[0] && !excerpts.includes(undefined) ? { id, excerpt: excerpts[0] } : [];
  });
}

/** The first of `texts` that holds `word`, from so little before it that a narrow list still shows the word. */
function excerptOf(texts: string[], word: string): string | undefined {
  const text = texts.find((one) => one.toLowerCase().includes(word));
  if (text === undefined) return undefined;
  const at = text.toLowerCase().indexOf(word);
  const start = Math.max(text.lastIndexOf(' ', at - 8) + 1, at - 16);
  return `${start > 0 ? '…' : ''}${oneLine(text.slice(start).toWellFormed(), 120)}`;
}

/** The seqs of the events whose text holds `query`. */
export async function findInSession(belay: Belay, id: string, query: string): Promise<number[]> {
  const wanted = query.toLowerCase();
  const seqs: number[] = [];
  const folder = belay.store.folder(id);
  for (const event of readEvents(folder)) {
    const whole = event.kind === 'tool_finished' && event.data.full_output;
    const isShown = shownText(folder, event)?.toLowerCase().includes(wanted);
    if (isShown || (whole && (await folder.artifactIncludes(whole, wanted)))) seqs.push(event.seq);
    // This reads every saved result, and runs share the thread.
    if (event.seq % eventsPerSlice === 0) await setImmediate();
  }
  return seqs;
}

function shownText(folder: SessionFolder, { kind, data }: SessionEvent): string | undefined {
  if (kind === 'user' || kind === 'reply') return data.text;
  if (kind === 'call_skipped') return `${data.target}\n${data.text}`;
  if (kind === 'tool_uncertain') return `${data.target}\n${data.note}`;
  if (kind === 'tool_finished') return `${data.target}\n${readResult(folder, data)}`;
  if (kind === 'final') return data.summary;
  return kind === 'error' ? data.message : undefined;
}
