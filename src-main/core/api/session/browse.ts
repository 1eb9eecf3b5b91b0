import { existsSync, statSync } from 'node:fs';
import type { EventPage, OpenedSession, SessionSummary } from '#shared/api/sessions.ts';
import { BelayError, hasCode, toFailure } from '#shared/errors.ts';
import { isExploration, originOf } from '#shared/session/exploration.ts';
import { type SessionState, type SessionStatus, statusOf, underwayCalls } from '#shared/session/state.ts';
import type { SessionFolder } from '../../log/folder.ts';
import { isLocked } from '../../log/lock.ts';
import { readPage } from '../../log/log-reader.ts';
import { stateOfDamaged } from '../../log/recovery.ts';
import { stampOf } from '../../log/state-cache.ts';
import { ifPresent } from '../../platform/disk.ts';
import type { Belay } from '../../runtime/belay.ts';
import { isFolder } from '../../workspace/paths.ts';

// Listing and opening sessions. Nothing here takes the lock or writes an event.

type LogSummary = Omit<SessionSummary, 'workspaceMissing'>;

/** The window lists the sessions whenever it gets the focus. One with no open work changes only with its log. */
const settled = new Map<string, { stamp: string; summary: LogSummary }>();

/** Newest first. A damaged session is listed as such, and hides no other. */
export function listSessions(belay: Belay): SessionSummary[] {
  const summaries = belay.store.folders().flatMap((folder) => ifPresent(() => summarise(belay, folder)) ?? []);
  return summaries.sort((a, b) => b.createdAt - a.createdAt);
}

export function summarise(belay: Belay, folder: SessionFolder): SessionSummary {
  try {
    const summary = summariseIntact(belay, folder);
    return { ...summary, workspaceMissing: !isExploration(folder.id) && !isInReach(summary.project) };
  } catch (error) {
    if (toFailure(error).code === 'Storage') return summariseUnreadable(folder);
    if (!hasCode(error, 'DamagedLog', 'BadRequest')) throw error;
    return summariseDamaged(folder);
  }
}

function summariseIntact(belay: Belay, folder: SessionFolder): LogSummary {
  const stamp = belay.runtimeOf(folder.id)?.heldState ? undefined : stampOf(statSync(folder.log));
  const known = settled.get(folder.dir);
  if (known && known.stamp === stamp) return known.summary;
  const state = belay.stateOf(folder);
  const { id, project, workspace, worktree, title, createdAt, updatedAt } = state;
  const status = statusHere(belay, folder, state);
  const summary = { id, project, workspace, worktree, title, status, createdAt, updatedAt };
  if (stamp && !hasOpenWork(state)) settled.set(folder.dir, { stamp, summary });
  return summary;
}

/** The log's status, corrected by what is alive: in another process, or in this one and waiting for the user. */
function statusHere(belay: Belay, folder: SessionFolder, state: SessionState): SessionStatus {
  const live = belay.liveness(state.id);
  if (isHeldElsewhere(belay, folder, state)) return 'working';
  if (state.connections?.length && belay.runtimeOf(state.id)?.processes.shell) return 'approval';
  if (state.inputs?.length && live.running) return 'question';
  return statusOf(state, live);
}

export function openSession(belay: Belay, id: string): OpenedSession {
  const folder = belay.store.folder(id);
  const state = belay.stateOf(folder);
  const heldElsewhere = isHeldElsewhere(belay, folder, state);
  const live = heldElsewhere ? { running: true, commandRunning: false } : belay.liveness(id);
  const opened = { ...readPage(folder), live, heldElsewhere };
  const origin = originOf(id);
  if (!origin) return { ...opened, state, workspaceMissing: !isInReach(state.project) };
  // The files that an exploration names are wherever its parent has moved to.
  const { workspace, project } = belay.state(origin.sessionId);
  return { ...opened, state: { ...state, workspace, project }, workspaceMissing: false };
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

function summariseDamaged(folder: SessionFolder): SessionSummary {
  const { project, workspace, title } = stateOfDamaged(folder);
  const { birthtimeMs, mtimeMs } = statSync(folder.log);
  const times = { createdAt: birthtimeMs / 1000, updatedAt: mtimeMs / 1000 };
  return {
    id: folder.id,
    project,
    workspace,
    title,
    status: 'damaged',
    ...times,
    workspaceMissing: !isInReach(project),
  };
}

/** One page of events, or as many as it takes to reach `downToSeq`. */
export function readPages(folder: SessionFolder, before: number | undefined, downToSeq = Infinity): EventPage {
  let page = readPage(folder, before);
  const pages = [page];
  while (page.before && (page.events[0]?.seq ?? 0) > downToSeq) {
    page = readPage(folder, page.before);
    pages.unshift(page);
  }
  return { events: pages.flatMap(({ events }) => events), before: page.before };
}
