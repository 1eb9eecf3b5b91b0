import { ToolError } from '#shared/errors.ts';
import type { SessionFolder } from '../log/folder.ts';
import { byteLength, firstBytes } from '../platform/text.ts';
import { type Hit, type Memory, SearchUnavailable } from './memory.ts';
import { findRecord, provenances, readExcerpt } from './records.ts';

const maxBytes = 8192;
const hitsShown = 4;

/** The best pages for `query`, as the model is shown them. */
export async function searchRecords(memory: Memory, query: string, resultBytes: number): Promise<string> {
  const hits = await memory.search(query, { limit: hitsShown }).catch((error: unknown) => {
    if (!(error instanceof SearchUnavailable)) throw error;
    throw new ToolError(`${error.message} Reading a record by record_seq still works.`);
  });
  if (hits.length === 0) return 'No past record matches. Only words and numbers are searched; try other ones.';
  let text = 'Past records, not the current state. To read on, pass record_seq and offset.';
  // The best pages come whole, because a cut could drop the very line that matched.
  for (const [rank, hit] of hits.entries()) {
    const longer = `${text}\n\n${label(hit)}\n${hit.text}`;
    text = rank === 0 || byteLength(longer) <= resultBytes ? longer : `${text}\n\n${label(hit)} (no room to show it)`;
  }
  return firstBytes(text, resultBytes);
}

/** One page of a record, with the way to the next. */
export function readRecord(folder: SessionFolder, seq: number, offset: number, resultBytes: number): string {
  const record = findRecord(folder, seq);
  if (!record) throw new ToolError(`Seq ${seq} is not a request, an answer or a finished call. Search with query.`);
  const { title, source, bytes } = record;
  if (offset > 0 && offset >= bytes) throw new ToolError(`Record ${seq} has ${bytes} bytes. Give a smaller offset.`);
  const frame = (start: number, text: string, end: number): string =>
    [
      `${label({ seq: record.seq, offset: start, provenance: provenances[source], title })} A past record, not the current state.`,
      text,
      end < bytes ? `[${bytes} bytes in all. Next: record_seq ${record.seq}, offset ${end}]` : '[End of the record]',
    ].join('\n');
  const room = Math.min(maxBytes, resultBytes) - byteLength(frame(bytes, '', bytes - 1));
  const { start, text, end } = readExcerpt(record, offset, Math.max(room, 16));
  return frame(start, text, end);
}

function label({ provenance, seq, offset, title }: Omit<Hit, 'text'>): string {
  return `[${provenance}, seq ${seq}, offset ${offset}: ${title}]`;
}
