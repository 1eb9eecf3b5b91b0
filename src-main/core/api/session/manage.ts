import { isDeepStrictEqual } from 'node:util';
import { BelayError } from '#shared/errors.ts';
import { isExploration } from '#shared/session/exploration.ts';
import { answeredRequests, currentRequests, pinnedRequests } from '#shared/session/intent.ts';
import { placeOf, underwayCalls } from '#shared/session/state.ts';
import { pendingApproval } from '#shared/session/wait.ts';
import type { ProjectMove } from '#shared/settings.ts';
import { moveMirror } from '../../changes/tracker/storage.ts';
import { compact } from '../../context/compaction.ts';
import { readEvents } from '../../log/log-reader.ts';
import type { Session } from '../../log/session.ts';
import { realPath } from '../../platform/real-path.ts';
import type { Belay } from '../../runtime/belay.ts';
import { CommandRecord } from '../../shell/command-record.ts';
import { correctMove, moveProject } from '../../workspace/move-project.ts';
import { assertWorkspace, isFolder } from '../../workspace/paths.ts';
import { assertNotElsewhere, summarise } from './browse.ts';
import { removeFromHistory } from './history.ts';
import { assertRoomFor } from './work.ts';

// Changes to a session that start no run.

export function addPin(belay: Belay, id: string, text: string): Promise<void> {
  return belay.session(id).write((session, open) => {
    assertRoomFor(open, text);
    session.append('pin_added', { text });
  });
}

export function retirePin(belay: Belay, id: string, seq: number): Promise<void> {
  return belay.session(id).write((session) => {
    const seqs = [...session.state.pins, ...pinnedRequests(session.state)].map((pin) => pin.seq);
    if (!seqs.includes(seq))
      throw new BelayError('NotFound', `Nothing is pinned at ${seq}. Pinned are: ${seqs.join(', ') || 'none'}.`);
    const current = currentRequests(session.state);
    const isUnderWay = belay.liveness(id).running || pendingApproval(session.state);
    if (isUnderWay && current.length === 1 && current[0]?.seq === seq) {
      throw new BelayError('BadRequest', 'The agent is working on that request. Stop it, or send another, first.');
    }
    session.append('pin_retired', { seq });
  });
}

/** Returns how many there were. */
export function retireAnswered(belay: Belay, id: string): Promise<number> {
  return belay.session(id).write((session) => {
    const answered = answeredRequests(session.state);
    for (const { seq } of answered) session.append('pin_retired', { seq });
    return answered.length;
  });
}

export function compactNow(belay: Belay, id: string): Promise<void> {
  return belay.session(id).write((session, { context }) => compact(session, context, 'asked'));
}

export async function moveSession(belay: Belay, id: string, path: string): Promise<void> {
  belay.assertIdle(id);
  assertWorkspace(path);
  const workspace = realPath(path);
  if (belay.state(id).worktree) return (await import('../worktrees.ts')).moveWorktree(belay, id, workspace);
  await belay.session(id).processes.closeShell();
  await belay.session(id).write((session) => {
    if (session.state.project === workspace) return;
    const move = moveSettings(belay.home, session, workspace);
    moveMirror(belay.home, session.state.workspace, workspace);
    session.append('workspace_moved', { workspace, move });
  });
}

/** A session that was pointed at a folder and leaves it while it is still there was pointed at the wrong one. */
function moveSettings(home: string, { folder, state }: Session, to: string): ProjectMove | undefined {
  let earlier: ProjectMove | undefined;
  let hasWorkedThere = false;
  for (const { kind, data } of readEvents(folder)) {
    if (kind === 'workspace_moved') [earlier, hasWorkedThere] = [data.move, false];
    if (kind === 'run_started') hasWorkedThere = true;
  }
  if (!earlier || !isFolder(state.project)) return moveProject(home, state.project, to);
  // After work there it may be a real place of the project, which must not lose a protection.
  return correctMove(home, earlier, to, { keepsDenyRules: hasWorkedThere });
}

/** A new session with all that came before the request `beforeSeq`. The workspace's files stay as they are now. */
export async function forkSession(belay: Belay, id: string, beforeSeq?: number): Promise<string> {
  if (isExploration(id)) throw new BelayError('BadRequest', 'An exploration is forked with the session that began it.');
  const state = belay.state(id);
  const { requests, seq, title } = state;
  assertNotElsewhere(belay, id);
  if (beforeSeq === undefined) belay.assertIdle(id);
  else if (!requests.some((request) => request.seq === beforeSeq))
    throw new BelayError('NotFound', `Event ${beforeSeq} is not a request.`);
  const before_seq = beforeSeq ?? seq + 1;
  // The copy would show a live command as an interrupted one, and offer to stop it.
  if (belay.liveness(id).commandRunning && underwayCalls(state).some(({ started }) => started.seq < before_seq)) {
    throw new BelayError('BadRequest', 'A command of this session is still running. Stop it, or let it end, first.');
  }
  const fork = await belay.store.fork(id, before_seq);
  await belay.session(fork.id).write((session) => {
    for (const queued of session.state.queue) session.append('unqueued', { id: queued.id });
    // The commands that wait for these belong to the original.
    for (const { call_id } of session.state.connections ?? []) session.append('connection_withdrawn', { call_id });
    // A command that was still running at that point has usually ended since, and then there is nothing to review.
    for (const { id: call_id } of underwayCalls(session.state)) {
      const exit = new CommandRecord(fork, call_id).exit();
      if (exit) session.append('command_ended', { call_id, exit_code: exit.exitCode });
    }
    // The worktree of that time may be gone, and the folder may have moved.
    if (session.state.workspace !== state.workspace || session.state.project !== state.project)
      session.append('workspace_moved', placeOf(state));
    // These are the user's present choices, and going back in the conversation must not widen what may run.
    if (state.mode && state.mode !== session.state.mode) session.append('mode_changed', { mode: state.mode });
    if (state.planning && !session.state.planning) session.append('planning_changed', { on: true });
    for (const rule of session.state.rules ?? []) {
      if (!state.rules?.includes(rule)) session.append('rule_revoked', { rule });
    }
    if (state.model && !isDeepStrictEqual(state.model, session.state.model))
      session.append('model_changed', state.model);
    session.append('forked', { from_session: id, before_seq });
    if (session.state.title) session.append('renamed', { title: `${title} (fork)` });
  });
  return fork.id;
}

export async function deleteSession(belay: Belay, id: string): Promise<void> {
  belay.assertIdle(id);
  if (summarise(belay, belay.store.folder(id)).worktree)
    await (await import('../worktrees.ts')).releaseWorktree(belay, id);
  await belay.session(id).dispose();
  belay.store.delete(id);
  removeFromHistory(belay.home, id);
}
