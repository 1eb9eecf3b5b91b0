import * as z from 'zod';
import { oneLine } from '#shared/format.ts';
import type { Memory } from '../recall/memory.ts';
import { readRecord, searchRecords } from '../recall/results.ts';
import { defineTool, type Tool } from './tool.ts';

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
    plan: ({ query = '', record_seq, offset = 0 }, { folder, resultBytes }) => ({
      target: record_seq ? `record ${record_seq}` : oneLine(query, 200),
      access: { kind: 'none' },
      run: async () => ({
        status: 'ok',
        text: record_seq
          ? readRecord(folder, record_seq, offset, resultBytes)
          : await searchRecords(memory, query, resultBytes),
      }),
    }),
  });
}
