import type { JsonObject } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { byteLength, firstBytes, keepEnds, omitted } from '../platform/text.ts';
import type { Context } from './context.ts';
import {
  type CallResult,
  callsOf,
  type Entry,
  type Exchange,
  entryBytes,
  imageBytes,
  unseenEntries,
  type ViewCall,
} from './entries.ts';
import type { Room } from './room.ts';

// What follows the head after a compaction. Reasoning is signed for the prompt that led to it, so none of it stays.

const keptCalls = 4;
const shortBytes = 600;
const minBytes = 200;

/** What the model has yet to see. What it wrote itself is cut first, and then the longest results. */
export function unseenResults(entries: Entry[], room: Room): Entry[] {
  const unseen = unseenEntries(entries).flatMap(inTail);
  const fits = (kept: Entry[]): boolean => room.take(kept.reduce((sum, entry) => sum + entryBytes(entry), 0));
  if (fits(unseen)) return unseen;
  for (let each = room.left; each >= minBytes; each = Math.floor(each * 0.8)) {
    const short = unseen.map((entry) => shortEntry(entry, each));
    if (fits(short)) return short;
  }
  // A reply of hundreds of calls leaves no room even for their ids.
  const rows = callsOf(unseen).map(
    ({ tool, result }) => `#${result?.seq ?? ''} ${tool}: ${oneLine(result?.text ?? 'no result yet', 80)}`,
  );
  const text =
    room.take(100) && room.fit(`[Your latest calls are too many to show. Their results began:]\n${rows.join('\n')}`);
  return text ? [{ kind: 'notice', seq: unseen[0]?.seq ?? 0, text }] : [];
}

/** The calls before those. A file's text is left to the snapshots, and a check that is too long to its own section. */
export function latestCalls(entries: Entry[], { lastCheck }: Context, room: Room): Entry[] {
  const seen = entries.slice(0, entries.length - unseenEntries(entries).length);
  const kept: Entry[] = [];
  let calls = 0;
  for (const entry of seen
    .filter(({ kind }) => kind === 'exchange' || kind === 'request')
    .flatMap(inTail)
    .reverse()) {
    if (calls >= keptCalls) break;
    let forms = [entry];
    if (entry.kind === 'exchange') {
      const whole = { ...entry, text: '', calls: entry.calls.slice(calls - keptCalls).map(withoutFileText) };
      const hasCheck = whole.calls.some(({ result }) => result?.seq === lastCheck?.seq);
      forms = hasCheck ? [whole] : [whole, shortEntry(whole, shortBytes)];
      calls += whole.calls.length;
    } else if (kept[0]?.kind === 'request') continue;
    const form = forms.find((each) => room.take(entryBytes(each)));
    if (!form) break;
    kept.unshift(form);
  }
  return kept;
}

/** Without what the head holds. */
function inTail(entry: Entry): Entry[] {
  const { kind, seq } = entry;
  if (kind === 'request') {
    return [{ kind, seq, text: `[The user sent request #${seq} here. It is quoted above, unless they withdrew it.]` }];
  }
  if (entry.kind !== 'exchange') return kind === 'notice' ? [entry] : [];
  const calls = entry.calls.map((call) =>
    ['note', 'plan'].includes(call.tool)
      ? { ...call, arguments: { text: omitted(call.tool, 'your latest is quoted above') } }
      : call,
  );
  return calls.length > 0 ? [{ ...entry, original: undefined, calls }] : [];
}

function withoutFileText({ result, ...call }: ViewCall): ViewCall {
  const short = { ...call, arguments: shortArguments(call.arguments, shortBytes) };
  if (!result) return short;
  const { seq, text, images } = result;
  const showsFile = result.read || result.printed;
  return {
    ...short,
    result: showsFile
      ? { seq, text: omitted('text', 'read again any file that you need and that is not above') }
      : { seq, text, images },
  };
}

function shortEntry(entry: Entry, maxBytes: number): Entry {
  if (entry.kind !== 'exchange') return { ...entry, text: keepEnds(entry.text, maxBytes) };
  const calls: Exchange['calls'] = entry.calls.map((call) => ({
    ...call,
    arguments: shortArguments(call.arguments, minBytes),
    result: call.result && shortResult({ ...call.result, written: undefined }, maxBytes),
  }));
  return { ...entry, text: keepEnds(entry.text, shortBytes), calls };
}

function shortResult(result: CallResult, maxBytes: number): CallResult {
  const { seq, text, read, images } = result;
  if (byteLength(text) + (images?.length ?? 0) * imageBytes <= maxBytes) return result;
  if (!read) return { seq, text: keepEnds(text, maxBytes, `recall record_seq=${seq}`) };
  const start = firstBytes(text, maxBytes - minBytes).replace(/[^\n]*$/, '');
  return { seq, text: start + omitted(`the rest of ${read.path}`, 'read it again if you need it') };
}

/** A cut that saves little is not worth its marker. */
function shortArguments(input: JsonObject, maxBytes: number): JsonObject {
  const fields = Object.entries(input).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return [name, byteLength(text) > 2 * maxBytes ? keepEnds(text, maxBytes) : value];
  });
  return Object.fromEntries(fields);
}
