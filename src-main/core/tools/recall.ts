import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { byteLength, firstBytes } from '../platform/text.ts';
import { type Hit, type Memory, SearchUnavailable } from '../recall/memory.ts';
import { findRecord, provenances, readExcerpt } from '../recall/records.ts';
import { defineTool, type Tool, type ToolContext } from './tool.ts';

const maxBytes = 8192;
const hitsShown = 4;

export function recallTool(memory: Memory): Tool {
  return defineTool({
    name: 'recall',
    description:
      "Search this session's past requests, answers and whole tool outputs by `query`, or read record `record_seq` from byte `offset`.",
    routerHint:
      'Look up an earlier output, request or attachment of this session that was shortened or has left the view.',
    pure: true,
    applies: ({ hasHistory }) => hasHistory,
    input: z
      .strictObject({
        query: z.string().optional(),
        record_seq: z.number().int().min(0).optional(),
        offset: z.number().int().min(0).optional(),
      })
      .refine(({ query, record_seq }) => query?.trim() || record_seq, 'give query or record_seq'),
    plan: ({ query = '', record_seq, offset = 0 }, context) => ({
      target: record_seq ? `record ${record_seq}` : oneLine(query, 200),
      access: { kind: 'none' },
      run: async () => ({
        status: 'ok',
        text: record_seq ? page(record_seq, offset, context) : await search(memory, query, context),
      }),
    }),
  });
}

async function search(memory: Memory, query: string, { resultBytes }: ToolContext): Promise<string> {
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

function page(seq: number, offset: number, { folder, resultBytes }: ToolContext): string {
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
