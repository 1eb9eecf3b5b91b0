import type { Handlers } from '#shared/api/method.ts';
import type { SessionOptions, sessionMethods } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import { isExploration } from '#shared/session/exploration.ts';
import { statusOf } from '#shared/session/state.ts';
import { isLocked } from '../log/lock.ts';
import { hasTornTail, recoverLog } from '../log/recovery.ts';
import type { Belay } from '../runtime/belay.ts';
import type { SessionRuntime } from '../runtime/session-runtime.ts';
import { stopSurvivors } from '../shell/command-record.ts';
import type { Client } from './client.ts';
import { decide, revokeRule, stop } from './session/approvals.ts';
import { listSessions, openSession, readPages } from './session/browse.ts';
import { wholeOutput } from './session/call-output.ts';
import { exportMarkdown } from './session/export.ts';
import { sessionFeed } from './session/feed.ts';
import { addToHistory, readHistory } from './session/history.ts';
import { budgetMeters, callDetail, pastPrompt, usageAfter } from './session/inspect.ts';
import {
  addPin,
  compactNow,
  deleteSession,
  forkSession,
  moveSession,
  retireAnswered,
  retirePin,
} from './session/manage.ts';
import { untilNeeded } from './session/outcome.ts';
import { editQueued } from './session/queue.ts';
import { acknowledge, review } from './session/review.ts';
import { excerptOfOutput, findInSession, searchSessions } from './session/search.ts';
import { approvePlan, resume, send, startSession } from './session/work.ts';

export function sessionHandlers(belay: Belay, client: Client): Handlers<typeof sessionMethods> {
  const feed = sessionFeed(belay, client);
  const { store } = belay;
  const claims = new Map<string, () => void>();

  function claim(runtime: SessionRuntime, options: SessionOptions): void {
    const release = claims.get(runtime.id) ?? runtime.acquire().release;
    claims.set(runtime.id, release);
    runtime.options = options;
  }

  function leave(id: string): void {
    const release = claims.get(id);
    claims.delete(id);
    feed.leave(id);
    if (release) belay.session(id).options = belay.sessionOptions;
    release?.();
  }
  client.onClose(() => [...claims.keys()].map(leave));

  return {
    'sessions.list': () => listSessions(belay),
    'sessions.search': ({ query }) => searchSessions(belay, query),
    'session.start': async ({ claim: options, ...wanted }) => {
      const id = await startSession(belay, wanted, (runtime) => options && claim(runtime, options));
      return { id, dir: store.folder(id).dir };
    },
    'session.open': ({ id }) => {
      const folder = store.folder(id);
      // A writer sets a torn tail aside and logs that, which is how the user gets to know.
      if (!isExploration(id) && hasTornTail(folder) && !isLocked(folder)) belay.session(id).acquire().release();
      const opened = openSession(belay, id);
      feed.watch(id);
      return opened;
    },
    'session.locate': ({ id: start }) => {
      const { id, dir } = store.locate(start);
      return { id, dir };
    },
    'session.claim': ({ id, options }) => {
      claim(belay.session(id), options);
      const state = belay.state(id);
      return { state, status: statusOf(state, belay.liveness(id)) };
    },
    'session.untilNeeded': ({ id, resume: goOn }) => untilNeeded(belay, id, goOn),
    'session.leave': ({ id }) => leave(id),
    'session.close': async ({ id }) => {
      leave(id);
      await belay.closeSession(id);
    },
    'session.page': ({ id, before, downToSeq }) => readPages(store.folder(id), before, downToSeq),
    'session.find': ({ id, query }) => findInSession(belay, id, query),
    'call.excerpt': ({ id, ...wanted }) => excerptOfOutput(belay, id, wanted),
    'call.output': ({ id, callId }) => wholeOutput(store.folder(id), belay.secrets, callId),
    'session.send': ({ id, steering, overrule, ...message }) =>
      send(belay, id, message, overrule ? 'overrule' : steering ? 'steer' : 'queue'),
    'session.resume': ({ id, choice }) => resume(belay, id, choice),
    'session.stop': ({ id, keepApproval }) => stop(belay, id, { keepApproval }),
    'session.revokeRule': ({ id, rule }) => revokeRule(belay, id, rule),
    'session.decide': ({ id, ...decision }) => decide(belay, id, decision),
    'session.approvePlan': ({ id, text }) => approvePlan(belay, id, text),
    'session.setPlanning': ({ id, on }) => belay.session(id).append('planning_changed', { on }),
    'session.review': ({ id }) => review(belay, id),
    'session.stopSurvivors': ({ id, callId }) => stopSurvivors(store.folder(id), callId),
    'session.acknowledge': ({ id, note }) => acknowledge(belay, id, note),
    'session.recover': ({ id }) => {
      const recovered = recoverLog(store.folder(id));
      belay.tell((listener) => listener.changed?.(id));
      return recovered;
    },
    'session.rename': ({ id, title }) => belay.session(id).append('renamed', { title }),
    'session.setMode': ({ id, mode }) => belay.session(id).append('mode_changed', { mode }),
    'session.setModel': ({ id, model }) => belay.session(id).append('model_changed', model),
    'session.move': ({ id, workspace }) => moveSession(belay, id, workspace),
    'session.fork': async ({ id, beforeSeq }) => ({ id: await forkSession(belay, id, beforeSeq) }),
    'session.export': ({ id }) => ({ markdown: exportMarkdown(belay, id) }),
    'session.size': ({ id }) => ({ bytes: store.bytes(id) }),
    'session.delete': ({ id }) => deleteSession(belay, id),
    'session.compact': ({ id }) => compactNow(belay, id),
    'session.usage': ({ id, afterSeq }) => usageAfter(store.folder(id), afterSeq),
    'queue.edit': ({ id, queueId, ...change }) => editQueued(belay, id, queueId, change),
    'queue.remove': ({ id, queueId }) => editQueued(belay, id, queueId, undefined),
    'pin.add': ({ id, text }) => addPin(belay, id, text),
    'pin.retireAnswered': ({ id }) => retireAnswered(belay, id),
    'pin.retire': ({ id, seq }) => retirePin(belay, id, seq),
    'history.list': () => readHistory(belay.home).map(({ text }) => text),
    'history.add': ({ id, workspace, text }) => addToHistory(belay, workspace, { text, session: id }),
    'call.detail': ({ id, callId }) => callDetail(store.folder(id), callId),
    'attachment.read': ({ id, artifact }) => {
      const bytes = store.folder(id).readArtifact(artifact);
      if (!bytes) throw new BelayError('NotFound', 'The session has no such attachment.');
      // A small Buffer is a view of a shared pool, all of which would cross to the window.
      return new Uint8Array(bytes);
    },
    'context.meter': ({ id }) => budgetMeters(store.folder(id)),
    'context.prompt': ({ id, seq }) => pastPrompt(store.folder(id), seq),
  };
}
