import { statSync } from 'node:fs';
import type { Excerpt, Matches } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { SessionEvent } from '#shared/events/index.ts';
import { matchesOf, oneLine } from '#shared/format.ts';
import { reasoningOf } from '#shared/session/reasoning.ts';
import type { SessionFolder } from '../../log/folder.ts';
import { parseLine, readEvents, readLines } from '../../log/log-reader.ts';
import { stampOf } from '../../log/state-cache.ts';
import { ifPresent } from '../../platform/disk.ts';
import { Pace } from '../../platform/pace.ts';
import type { Belay } from '../../runtime/belay.ts';
import { listSessions } from './browse.ts';
import { outputPieces } from './call-output.ts';

// Searching all sessions, and finding within one.

const excerptLines = 6;
const excerptReach = 800;
/** By session folder. Each keystroke searches again, and most logs have not changed since the last. */
const conversations = new Map<string, { stamp: string; texts: string[] }>();

/** The changed lines of each call in the log that was searched last. They are only counted, and never shown from here. */
let searched: { key: string; diffs: Map<string, string> } | undefined;

/** The sessions whose title, requests and answers hold every word of the query. */
export async function searchSessions(belay: Belay, query: string): Promise<{ id: string; excerpt: string }[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const pace = new Pace();
  const sessions = listSessions(belay);
  const folders = new Map(belay.store.folders().map((folder) => [folder.id, folder]));
  const found = [];
  for (const { id, status, title } of sessions) {
    const folder = folders.get(id);
    if (!folder || status === 'damaged') continue;
    const texts = [...(ifPresent(() => conversationOf(folder)) ?? []), title];
    const excerpts = words.map((word) => excerptOf(texts, word));
    if (excerpts[0] && !excerpts.includes(undefined)) found.push({ id, excerpt: excerpts[0] });
    await pace.yieldIfDue();
  }
  return found;
}

function conversationOf(folder: SessionFolder): string[] {
  const stamp = stampOf(statSync(folder.log));
  const known = conversations.get(folder.dir);
  if (known?.stamp === stamp) return known.texts;
  const texts: string[] = [];
  for (const { text: line } of readLines(folder)) {
    // Most lines are calls, which need not be parsed.
    const event = /"kind":\s*"(user|final|plan_approved|reply_cut)"/.test(line) && parseLine(line);
    if (event) texts.push(textsOf(event).text ?? '');
  }
  conversations.set(folder.dir, { stamp, texts });
  return texts;
}

/** The first of `texts` that holds `word`, from so little before it that a narrow list still shows the word. */
function excerptOf(texts: string[], word: string): string | undefined {
  const text = texts.find((one) => one.toLowerCase().includes(word));
  if (text === undefined) return undefined;
  const at = text.toLowerCase().indexOf(word);
  const start = Math.max(text.lastIndexOf(' ', at - 8) + 1, at - 16);
  return `${start > 0 ? '…' : ''}${oneLine(text.slice(start).toWellFormed(), 120)}`;
}

export async function findInSession(belay: Belay, id: string, query: string): Promise<Matches[]> {
  const folder = belay.store.folder(id);
  const pace = new Pace();
  const found: Matches[] = [];
  const diffOf = await diffReader(belay, id);
  const key = `${folder.dir} ${stampOf(statSync(folder.log))}`;
  if (searched?.key !== key) searched = { key, diffs: new Map() };
  const { diffs } = searched;
  for (const event of readEvents(folder)) {
    const { callId, target = '', text = '', hasOutput, isMarkdown } = textsOf(event);
    const diff = callId ? (diffs.get(callId) ?? diffOf(callId)) : '';
    if (callId) diffs.set(callId, diff);
    // The row of an edit shows the diff in place of the result, which quotes the same lines.
    const isEdit = diff !== '' && event.kind === 'tool_finished' && event.data.change !== undefined;
    const parts = {
      reasoning: [reasoningOf(event)],
      target: [target],
      diff: [diff],
      text: [text],
      output: callId && hasOutput && !isEdit ? outputPieces(folder, belay.secrets, callId) : [],
    };
    for (const part of ['reasoning', 'target', 'diff', 'text', 'output'] as const) {
      let count = 0;
      for (const piece of parts[part]) {
        if (piece) count += matchesOf(piece, query, isMarkdown && part === 'text').length;
        await pace.yieldIfDue();
      }
      if (count > 0) found.push({ seq: event.seq, callId, part, count });
    }
  }
  return found;
}

/** Gives the function that reads the lines which a call changed. */
async function diffReader(belay: Belay, id: string): Promise<(callId: string) => string> {
  const { callsWithChanges, changedLines } = await import('../../changes/versions.ts');
  const { spanOf } = await import('../undo.ts');
  const span = spanOf(belay, id);
  const changing = callsWithChanges(span.folder);
  return (callId) => (changing.has(callId) ? changedLines({ ...span, callId }, belay.secrets) : '');
}

/** What the timeline shows of an event. */
function textsOf({ kind, data }: SessionEvent): {
  text?: string;
  callId?: string;
  target?: string;
  hasOutput?: boolean;
  isMarkdown?: boolean;
} {
  switch (kind) {
    case 'user':
    case 'pin_added':
      return { text: data.text };
    case 'reply':
    case 'reply_cut':
      return { text: data.text, isMarkdown: true };
    case 'plan_approved':
      return data.edited ? { text: data.text, isMarkdown: true } : {};
    case 'final':
      return { text: data.summary, isMarkdown: true };
    case 'error':
      return { text: data.message };
    case 'call_skipped':
      return { callId: data.call_id, target: data.target, text: data.text };
    case 'tool_uncertain':
      return { callId: data.call_id, target: data.target, text: data.note, hasOutput: true };
    case 'tool_finished': {
      const call = { callId: data.call_id, target: data.target };
      // What a wait brought is counted with the command that printed it.
      if (data.continues) return call;
      const isInEvent = data.note !== undefined || !data.artifact;
      return isInEvent ? { ...call, text: data.note ?? data.text } : { ...call, hasOutput: true };
    }
    default:
      return {};
  }
}

export async function excerptOfOutput(
  belay: Belay,
  id: string,
  { callId, part, query, index }: { callId: string; part: 'output' | 'diff'; query: string; index: number },
): Promise<Excerpt> {
  const pace = new Pace();
  let matchesBefore = 0;
  let line = 1;
  const diffOf = await diffReader(belay, id);
  const pieces = part === 'diff' ? [diffOf(callId)] : outputPieces(belay.store.folder(id), belay.secrets, callId);
  for (const piece of pieces) {
    const matches = matchesOf(piece, query);
    const at = matches[index - matchesBefore]?.index;
    if (at !== undefined) {
      const before = piece
        .slice(Math.max(0, at - excerptReach), at)
        .split('\n')
        .slice(-excerptLines)
        .join('\n');
      const after = piece
        .slice(at, at + query.length + excerptReach)
        .split('\n', excerptLines)
        .join('\n');
      return {
        text: before + after,
        index: matchesOf(before, query).length,
        line: line + lineBreaks(piece.slice(0, at)),
      };
    }
    matchesBefore += matches.length;
    line += lineBreaks(piece);
    await pace.yieldIfDue();
  }
  throw new BelayError('NotFound', 'The output no longer has that match. Search again.');
}

function lineBreaks(text: string): number {
  return text.split('\n').length - 1;
}
