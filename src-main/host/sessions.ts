import { findInSession, listSessions, openSession, searchSessions } from '#core/api/browse.ts';
import { exportMarkdown } from '#core/api/export.ts';
import { budgetMeters, callDetail, pastRequest, usageAfter } from '#core/api/inspect.ts';
import {
  addPin,
  compactNow,
  deleteSession,
  editQueued,
  forkSession,
  moveSession,
  retirePin,
} from '#core/api/manage.ts';
import { acknowledge, review } from '#core/api/recover.ts';
import { decide, resume, send, startSession } from '#core/api/work.ts';
import { readPage } from '#core/log/log-reader.ts';
import { repairLog } from '#core/log/repair.ts';
import type { Belay } from '#core/runtime/belay.ts';
import { stopSurvivors } from '#core/shell/command-record.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { EventPage, sessionMethods } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import { type Push, sessionFeed } from './session-feed.ts';

export function sessionHandlers(belay: Belay, push: Push): Handlers<typeof sessionMethods> {
  const feed = sessionFeed(belay, push);
  const { store } = belay;
  return {
    'sessions.list': () => listSessions(belay),
    'sessions.search': ({ query }) => searchSessions(belay, query),
    'session.start': async ({ workspace, mode, model, ...message }) => ({
      id: await startSession(belay, workspace, message, { mode, model }),
    }),
    'session.open': ({ id }) => {
      const opened = openSession(belay, id);
      feed.watch(id);
      return opened;
    },
    'session.leave': ({ id }) => feed.leave(id),
    'session.page': ({ id, before, downToSeq }) => {
      const pages: EventPage[] = [readPage(store.folder(id), before)];
      for (
        let [page] = pages;
        page?.before && (page.events[0]?.seq ?? 0) > (downToSeq ?? Number.POSITIVE_INFINITY);
        [page] = pages
      ) {
        pages.unshift(readPage(store.folder(id), page.before));
      }
      return { events: pages.flatMap(({ events }) => events), before: pages[0]?.before ?? null };
    },
    'session.find': ({ id, query }) => findInSession(belay, id, query),
    'session.send': ({ id, steering, ...message }) => send(belay, id, message, steering ? 'steer' : 'queue'),
    'session.resume': ({ id, choice }) => resume(belay, id, choice),
    'session.stop': ({ id }) => belay.stop(id),
    'session.decide': ({ id, ...decision }) => decide(belay, id, decision),
    'session.review': ({ id }) => review(belay, id),
    'session.stopSurvivors': ({ id, callId }) => stopSurvivors(store.folder(id), callId),
    'session.acknowledge': ({ id, note }) => acknowledge(belay, id, note),
    'session.repair': ({ id }) => {
      repairLog(store.folder(id));
      belay.changed(id);
    },
    'session.rename': ({ id, title }) => belay.write(id, (session) => void session.append('renamed', { title })),
    'session.setMode': ({ id, mode }) => belay.write(id, (session) => void session.append('mode_changed', { mode })),
    'session.setModel': ({ id, model }) => belay.write(id, (session) => void session.append('model_changed', model)),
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
    'pin.retire': ({ id, seq }) => retirePin(belay, id, seq),
    'call.detail': ({ id, callId }) => callDetail(store.folder(id), callId),
    'attachment.read': ({ id, artifact }) => {
      const bytes = store.folder(id).readArtifact(artifact);
      if (!bytes) throw new BelayError('NotFound', 'The session has no such attachment.');
      // A small Buffer is a view of a shared pool, all of which would cross to the window.
      return new Uint8Array(bytes);
    },
    'context.meter': ({ id }) => budgetMeters(store.folder(id)),
    'context.request': ({ id, seq }) => pastRequest(store.folder(id), seq),
  };
}
