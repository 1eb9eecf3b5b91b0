import type { JsonObject } from '#shared/events/index.ts';
import { byteLength, firstBytes, keepEnds, omitted } from '../platform/text.ts';
import type { Context } from './context.ts';
import { type CallResult, type Entry, type Exchange, entryBytes, imageBytes, type ViewCall } from './entries.ts';

/** All that is kept is paid for again in full, so what the model has already seen gets only this share of the room. */
export const carriedShare = 0.3;
const unseenShare = 0.9;
const keptCalls = 4;
const shortBytes = 600;
const minBytes = 200;

/** The latest exchange if it has calls: the model has not yet seen their results. */
export function unseenExchange(entries: Entry[]): Exchange | undefined {
  const latest = entries.findLast((entry) => entry.kind === 'exchange');
  return latest?.calls.length ? latest : undefined;
}

/** What follows the head after a compaction: the latest calls with their results, and whatever the model has yet to see. */
export function keptTail(entries: Entry[], context: Context, room: number): Entry[] {
  const unseen = unseenExchange(entries);
  const latest = entries.findLastIndex((entry) => entry.kind === 'exchange');
  const kept: Entry[] = [];
  let calls = 0;
  let used = 0;
  const keep = (entry: Entry): void => {
    used += entryBytes(entry);
    calls += entry.kind === 'exchange' ? entry.calls.length : 0;
    kept.unshift(entry);
  };

  for (const [index, entry] of [...entries.entries()].reverse()) {
    if (calls >= keptCalls) break;
    if (entry === unseen) keep(fitExchange(unseen, room * unseenShare - used));
    else if (entry.kind === 'exchange' && entry.calls.length > 0) {
      const wanted = entry.calls.slice(calls - keptCalls).map((call) => withoutSeenOutput(call, context));
      keep(fitExchange({ ...entry, calls: wanted }, room * carriedShare - used));
    } else if (entry.kind === 'request' && kept[0]?.kind !== 'request') {
      const text = `[The user sent request #${entry.seq} here. It is quoted above, unless they withdrew it.]`;
      keep({ kind: 'request', seq: entry.seq, text });
    } else if (entry.kind === 'notice' && index > latest) keep(entry);
  }
  return kept;
}

/** Output that the model has acted on is rarely needed twice. Files and the last check are. */
function withoutSeenOutput(call: ViewCall, { lastCheck }: Context): ViewCall {
  const { result } = call;
  if (!result || result.read || result.seq === lastCheck?.seq) return call;
  return { ...call, arguments: shortArguments(call.arguments, shortBytes), result: shortResult(result, shortBytes) };
}

/** What the model wrote itself goes first, since it has taken effect. Then the longest results, each no more than it must. */
function fitExchange(whole: Exchange, maxBytes: number): Exchange {
  // Reasoning is signed for the prompt that led to it, and a compaction changes that prompt.
  const exchange = { ...whole, original: undefined };
  const calls = exchange.calls.map((call) =>
    call.tool === 'note' ? { ...call, arguments: { text: omitted('note', 'your latest is quoted above') } } : call,
  );
  if (entryBytes({ ...exchange, calls }) <= maxBytes) return { ...exchange, calls };

  const brief = { ...exchange, text: keepEnds(exchange.text, shortBytes) };
  for (let each = Math.floor(maxBytes); ; each = Math.floor(each * 0.8)) {
    const fitted = calls.map((call) => ({
      ...call,
      arguments: shortArguments(call.arguments, minBytes),
      result: call.result && shortResult(call.result, Math.max(each, minBytes)),
    }));
    if (each <= minBytes || entryBytes({ ...brief, calls: fitted }) <= maxBytes) return { ...brief, calls: fitted };
  }
}

function shortResult(result: CallResult, maxBytes: number): CallResult {
  const { seq, text, read, images } = result;
  if (byteLength(text) + (images?.length ?? 0) * imageBytes <= maxBytes) return result;
  if (!read) return { seq, text: keepEnds(text, maxBytes, `recall record_seq=${seq}`) };
  const start = firstBytes(text, maxBytes - minBytes).replace(/[^\n]*$/, '');
  return { seq, text: start + omitted(`the rest of ${read.path}`, 'read it again if you need it') };
}

function shortArguments(input: JsonObject, maxBytes: number): JsonObject {
  const fields = Object.entries(input).map(([name, value]) => {
    const json = JSON.stringify(value);
    return [name, typeof value === 'object' && byteLength(json) > 2 * maxBytes ? json : value];
  });
  return shortStrings(Object.fromEntries(fields), maxBytes);
}

/** A cut that saves little is not worth its marker. */
function shortStrings(fields: JsonObject, maxBytes: number): JsonObject {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [
      name,
      typeof value === 'string' && byteLength(value) > 2 * maxBytes ? keepEnds(value, maxBytes) : value,
    ]),
  );
}
