import { produce } from 'immer';
import { create } from 'zustand';
import type { OpenedSession } from '#shared/api/sessions.ts';
import { type Failure, toFailure } from '#shared/errors.ts';
import type { LiveEvent, SessionEvent } from '#shared/events/index.ts';
import type { Liveness } from '#shared/session/calls.ts';
import { applyEvent, emptyState } from '#shared/session/state.ts';
import { call, onPush, onReconnect } from './connection.ts';
import { attempt } from './toast.ts';

/** The session on screen. `events` is an unbroken run of its log, up to the latest. */
export interface OpenSession extends OpenedSession {
  /** Null on the new-session screen. */
  id: string | null;
  phase: 'loading' | 'ready' | 'failed';
  failure?: Failure;
}

const idle: Liveness = { running: false, commandRunning: false };
const listeners = new Set<(event: LiveEvent) => void>();
/** What has been pushed since the last frame. */
let arrived: { events: LiveEvent[]; live?: Liveness } = { events: [] };
let isFlushDue = false;
/** Tells the latest `session.open` from those it overtook. */
let openings = 0;
let isOpening = false;

export const useSession = create<OpenSession>(() => unopened(null));

/** Shows a session, or the new-session screen for null, and lets go of the one before. */
export function openSession(id: string | null): void {
  const previous = useSession.getState().id;
  if (id === previous) return;
  if (previous) void attempt(call('session.leave', { id: previous }));
  arrived = { events: [] };
  useSession.setState(unopened(id), true);
  sessionStorage.openSession = id ?? '';
  void refreshSession();
}

/** Asks the core where the open session stands, and joins its latest events to those already here. */
export async function refreshSession(): Promise<void> {
  const { id } = useSession.getState();
  const opening = ++openings;
  isOpening = id !== null;
  if (!id) return;
  try {
    const opened = await call('session.open', { id });
    if (opening !== openings) return;
    const { events, before, phase } = useSession.getState();
    const firstSeq = opened.events[0]?.seq ?? 0;
    const older = phase === 'ready' ? events.filter(({ seq }) => seq < firstSeq) : [];
    const joined = older.at(-1)?.seq === firstSeq - 1 && { events: [...older, ...opened.events], before };
    useSession.setState({ ...opened, ...joined, phase: 'ready', failure: undefined });
  } catch (error) {
    if (opening !== openings) return;
    useSession.setState({ phase: 'failed', failure: toFailure(error) });
  }
  isOpening = false;
  flush();
}

/** Puts the page before the oldest loaded event in front of it, or every page down to `downToSeq`. */
export async function loadOlder(downToSeq?: number): Promise<void> {
  const { id, before, events } = useSession.getState();
  if (!id || before === null || (downToSeq && downToSeq >= (events[0]?.seq ?? 0))) return;
  const page = await call('session.page', { id, before, downToSeq });
  const now = useSession.getState();
  if (now.id !== id) return;
  if (now.before === before) useSession.setState({ events: [...page.events, ...now.events], before: page.before });
  else if (downToSeq) await loadOlder(downToSeq);
}

/** Lets go of all but the latest page of events. Scrolling up loads the others again. */
export async function forgetOlder(isStillWanted: () => boolean): Promise<void> {
  const { id } = useSession.getState();
  if (!id) return;
  const { events: page, before } = await call('session.page', { id });
  const now = useSession.getState();
  const events = now.events.filter(({ seq }) => seq >= (page[0]?.seq ?? 0));
  if (now.id === id && events.length > 0 && isStillWanted()) useSession.setState({ events, before });
}

/** Each new event of the open session, stored or transient, once and in order, in the frame that shows it. */
export function onLiveEvent(listener: (event: LiveEvent) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

function unopened(id: string | null): OpenSession {
  const phase = id ? 'loading' : 'ready';
  const state = emptyState(id ?? '');
  return { id, phase, state, live: idle, events: [], before: null, heldElsewhere: false, workspaceMissing: false };
}

function flushSoon(): void {
  if (isFlushDue) return;
  isFlushDue = true;
  // A hidden window gets no frames, so a timer stands behind the frame.
  const timer = setTimeout(run, 100);
  const frame = requestAnimationFrame(run);
  function run(): void {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
    isFlushDue = false;
    flush();
  }
}

function flush(): void {
  if (isOpening) return;
  const session = useSession.getState();
  const { events, live = session.live } = arrived;
  arrived = { events: [] };
  if (session.phase !== 'ready') return;

  const fresh = events.filter(({ seq }) => seq === null || seq > session.state.seq);
  const stored = fresh.filter((event): event is SessionEvent => event.seq !== null);
  if (stored.some(({ seq }, index) => seq !== session.state.seq + index + 1)) {
    // Another process wrote to the log in between.
    void refreshSession();
    return;
  }
  const state = produce(session.state, (draft) => {
    for (const event of stored) applyEvent(draft, event);
  });
  if (stored.length > 0) useSession.setState({ state, live, events: [...session.events, ...stored] });
  else if (live !== session.live) useSession.setState({ live });
  for (const event of fresh) for (const listener of listeners) listener(event);
}

onPush('session.events', ({ id, events }) => {
  if (id !== useSession.getState().id) return;
  for (const event of events) arrived.events.push(event);
  flushSoon();
});

onPush('session.changed', ({ summary, live }) => {
  if (summary.id !== useSession.getState().id) return;
  arrived.live = live;
  flushSoon();
});

onPush('desktop.coreStopped', () => {
  arrived.live = undefined;
});
onReconnect(refreshSession);
// A reload comes back to the same session.
openSession(sessionStorage.openSession || null);
