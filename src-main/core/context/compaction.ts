import { join } from 'node:path';
import type { SessionState } from '#shared/session-state.ts';
import { replaceFile } from '../disk.ts';
import type { Session } from '../session/session.ts';
import { byteLength, keepEnds, omitted } from '../text.ts';
import { snapshotFile } from '../tools/files/snapshot.ts';
import type { Context } from './context.ts';
import { callsOf, type Entry, entryBytes, filesInView, type TextEntry, type ViewCall } from './entries.ts';
import { checkSection, lastingSections, ledgerSection } from './head.ts';
import { pinnedRequests } from './intent.ts';
import { compactionMethod, imagesAmong } from './transcript.ts';

export const compactAtShare = 0.85;
const keptCalls = 4;
const snapshotLimit = 6;
const keptImages = 2;
/** All that is kept is paid for again in full, so what the model has already seen gets only this share of the room. */
const carriedShare = 0.3;
const shortResultBytes = 600;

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

/** The latest exchange if it has calls: the model has not yet seen their results. */
export function unseenExchange(entries: Entry[]): Entry[] {
  const latest = entries.findLast((entry) => entry.kind === 'exchange');
  return latest && latest.calls.length > 0 ? [latest] : [];
}

/** The latest calls with their results, whole while there is room and shortened after that, and what followed them. */
function keptTail(entries: Entry[], context: Context, room: number): Entry[] {
  const [unseen] = unseenExchange(entries);
  const latest = entries.findLastIndex((entry) => entry.kind === 'exchange');
  const kept: Entry[] = [];
  let calls = 0;
  let used = 0;
  for (let index = entries.length - 1; index >= 0 && calls < keptCalls; index--) {
    let entry = entries[index];
    if (entry?.kind === 'request') {
      if (kept[0]?.kind === 'request') continue;
      entry = {
        kind: 'request',
        seq: entry.seq,
        text: `[The user sent request #${entry.seq} here. It is quoted above, unless they withdrew it.]`,
      };
    } else if (entry?.kind === 'exchange' && entry.calls.length > 0) {
      const limit = (entry === unseen ? room * 0.9 : room * carriedShare) - used;
      const wanted =
        entry === unseen
          ? entry.calls
          : entry.calls.slice(calls - keptCalls).map((call) => withoutSeenOutput(call, context));
      entry = fitExchange({ ...entry, calls: wanted }, limit);
      calls += wanted.length;
    } else if (
      !entry ||
      entry.kind === 'head' ||
      entry.kind === 'lasting' ||
      entry.kind === 'exchange' ||
      index < latest
    ) {
      continue;
    }
    used += entryBytes(entry);
    kept.unshift(entry);
  }
  return kept;
}

/** Output that the model has acted on is rarely needed twice. Files and the last check are. */
function withoutSeenOutput(call: ViewCall, { lastCheck }: Context): ViewCall {
  return call.result?.read || call.result?.seq === lastCheck?.seq ? call : shortened(call, shortResultBytes);
}

/** Shortens the largest calls first, and each no more than it must. */
function fitExchange(exchange: Extract<Entry, { kind: 'exchange' }>, maxBytes: number): Entry {
  let fitted = exchange;
  for (let share = maxBytes; entryBytes(fitted) > maxBytes; share = Math.floor(share * 0.7)) {
    const each = Math.max(share, shortResultBytes / 3);
    fitted = {
      ...exchange,
      text: keepEnds(exchange.text, each),
      calls: exchange.calls.map((call) => shortened(call, each)),
    };
    if (each > share) return { ...fitted, echo: fitted.echo && blankStrings(fitted.echo) };
  }
  return fitted;
}

function shortened(call: ViewCall, maxBytes: number): ViewCall {
  const input = Object.entries(call.arguments).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return [name, byteLength(text) > maxBytes ? keepEnds(text, maxBytes) : value];
  });
  let { result } = call;
  if (result && byteLength(result.text) + (result.images?.length ? shortResultBytes : 0) > maxBytes) {
    // Half a file invites an edit of text that is no longer in view.
    const text = result.read
      ? omitted(`the text of ${result.read.path}`, 'read it again if you need it')
      : keepEnds(result.text, maxBytes, `recall record_seq=${result.seq}`);
    result = { seq: result.seq, text };
  }
  return { ...call, arguments: Object.fromEntries(input), result };
}

/** Some providers require their reasoning field back, but none requires its length. */
function blankStrings(echo: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(echo).map(([name, value]) => [
      name,
      typeof value === 'string' ? keepEnds(value, shortResultBytes) : value,
    ]),
  );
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
