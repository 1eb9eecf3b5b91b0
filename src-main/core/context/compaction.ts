import { join } from 'node:path';
import type { SessionState } from '#shared/session/state.ts';
import type { Session } from '../log/session.ts';
import { replaceFile } from '../platform/disk.ts';
import { byteLength } from '../platform/text.ts';
import { snapshotFile } from '../workspace/snapshot.ts';
import type { Context } from './context.ts';
import { callsOf, type Entry, entryBytes, filesInView, type TextEntry } from './entries.ts';
import { checkSection, lastingSections, ledgerSection } from './head.ts';
import { pinnedRequests } from './intent.ts';
import { carriedShare, keptTail } from './kept-tail.ts';
import { compactionMethod, imagesAmong } from './transcript.ts';

export const compactAtShare = 0.85;
const snapshotLimit = 6;
const keptImages = 2;

/** Replaces the generator's view with a new head and the latest calls. Code decides what stays; no model is asked. */
export function compact(session: Session, context: Context): void {
  const { state, folder } = session;
  const before = context.transcript.entries;
  const lasting = lastingSections(context, state);
  const images = pinnedRequests(state).flatMap((request) =>
    request.state === 'active' ? imagesAmong(request.attachments) : [],
  );
  const head: TextEntry = {
    kind: 'head',
    seq: state.seq,
    text: lasting.join('\n\n'),
    images: images.slice(-keptImages),
  };
  const room = context.budget.model * compactAtShare - context.start.bytes - entryBytes(head);

  const tail = keptTail(before, context, room);
  const firstKept = callsOf(tail)[0]?.result?.seq ?? state.seq + 1;
  const record = [
    ...ledgerSection(context, firstKept, room / 24),
    ...checkSection(context, state, firstKept, room / 24),
  ];
  const spare = room * carriedShare - context.transcript.bytes(tail) - byteLength(record.join(''));
  const snapshots = takeSnapshots(session, context, tail, spare);
  const entries: Entry[] = [
    {
      ...head,
      text: [
        ...lasting,
        ...record,
        ...snapshots.map(({ text }) => text),
        '[Go on with the current request from here.]',
      ].join('\n\n'),
      snapshots: snapshots.map(({ path, hash, seq }) => ({ path, hash, seq })),
    },
    ...tail,
  ];

  const checkpoint = `context-${state.seq + 1}.json`;
  replaceFile(join(folder.dir, checkpoint), session.secrets.stringify({ through: state.seq, entries }));
  const stillInView = filesInView(entries);
  session.append('compaction', {
    audience: 'model',
    through: state.seq,
    checkpoint,
    method: compactionMethod,
    bytes_before: context.bytes,
    bytes_after: context.start.bytes + context.transcript.bytes(entries),
    dropped: {
      calls: callsOf(before).length - callsOf(tail).length,
      files: [...filesInView(before).keys()].filter((path) => !stillInView.has(path)),
    },
  });
}

interface Snapshot {
  path: string;
  hash: string;
  seq: number;
  text: string;
}

/** The files that the current request used last, where nobody but the agent has changed them. */
function takeSnapshots({ state, secrets }: Session, context: Context, tail: Entry[], maxBytes: number): Snapshot[] {
  const stillShown = filesInView(tail);
  const wereShown = filesInView(context.transcript.entries);
  const snapshots: Snapshot[] = [];
  let room = maxBytes;
  for (const [path, { hash, seq }] of [...context.ledger.files].slice(-snapshotLimit).reverse()) {
    if (!hash || seq < activeSince(state) || stillShown.has(path) || !wereShown.get(path)?.seq || room <= 0) continue;
    const content = snapshotFile(state.workspace, path, hash, room);
    if (content === undefined) continue;
    const text = secrets.redact(`## ${path}, as of #${seq}\n${content}`);
    room -= byteLength(JSON.stringify(text));
    snapshots.unshift({ path, hash, seq, text });
  }
  return snapshots;
}

function activeSince({ requests }: SessionState): number {
  return requests.find(({ state }) => state === 'active')?.seq ?? Number.POSITIVE_INFINITY;
}
