import type { Attachment, Data, EventOf, SessionEvent } from '#shared/events/index.ts';
import { applyToCalls, type Call } from '#shared/session/calls.ts';
import { reasoningOf } from '#shared/session/reasoning.ts';
import { isSpoken } from '#shared/session/wait.ts';
import { isLook } from './call-words.ts';
import { modelRemark, type Remark, remarkOn } from './remarks.ts';

/** How a call or an answer was decided. A `promptSeq` is the seq of a `model_started`. */
export interface Step {
  promptSeq?: number;
  route?: Data<'route'> & { promptSeq?: number };
}

export type ShownCall = Call & { step: Step; firstSeq: number };

/** `seq` is that of the last event which the row shows. */
export type Row = { id: string; seq: number } & (
  | { kind: 'request'; event: EventOf<'user'> }
  /** The model's text: on its way, beside its calls, or the answer that `final` gave. */
  | {
      kind: 'text';
      text: string;
      streaming?: boolean;
      isEditedPlan?: true;
      final?: EventOf<'final'>;
      step?: Step;
      images?: Attachment[];
    }
  /** Each thought has the seq of the reply that it led to. */
  | { kind: 'reasoning'; thoughts: { seq: number; text: string }[]; streaming?: boolean }
  | { kind: 'calls'; calls: ShownCall[] }
  | { kind: 'remark'; remark: Remark }
  | { kind: 'compaction'; event: EventOf<'compaction'> }
  | { kind: 'activity' }
);
export type RowOf<Kind extends Row['kind']> = Extract<Row, { kind: Kind }>;

export interface Timeline {
  rows: Row[];
  /** The events that it covers. */
  firstSeq: number;
  lastSeq: number;
  step: Step;
  /** The calls that have not ended. */
  openCalls: Call[];
  /** The latest prompt to a model. */
  asking?: EventOf<'model_started'>;
  /** The id for the generator's next text, so that the streamed row and the stored one are the same row. */
  textId?: string;
  /** The model of the latest run. Absent again once a row has told of a change. */
  model?: string;
}

const emptyTimeline: Timeline = { rows: [], firstSeq: 0, lastSeq: 0, step: {}, openCalls: [] };

/** A group never spans two such stretches of the log, so it stays small and is the same from whichever page it is read. */
const groupSpanSeqs = 500;

/** The timeline of an unbroken run of events. Only those that `known` lacks are read, and untouched rows are reused. */
export function timelineOf(events: SessionEvent[], known = emptyTimeline): Timeline {
  const firstSeq = events[0]?.seq ?? 0;
  const lastSeq = events.at(-1)?.seq ?? 0;
  if (firstSeq === known.firstSeq && lastSeq === known.lastSeq) return known;
  const grew = firstSeq === known.firstSeq && lastSeq > known.lastSeq;
  const base = grew ? known : emptyTimeline;
  const timeline = { ...base, rows: [...base.rows], openCalls: [...base.openCalls], firstSeq, lastSeq };
  for (const event of grew ? events.slice(known.lastSeq - firstSeq + 1) : events) {
    followStep(timeline, event);
    addEvent(timeline, event);
    addCalls(timeline, event);
  }
  return timeline;
}

/** The index of the row that shows the event `seq`, or else of the next one. */
export function rowIndexOf(rows: Row[], seq: number): number {
  const index = rows.findIndex((row) => row.seq >= seq);
  return index < 0 ? rows.length - 1 : index;
}

export function reasoningId(textId: string): string {
  return `${textId}-reasoning`;
}

function followStep(timeline: Timeline, event: SessionEvent): void {
  const { step, asking } = timeline;
  if (event.kind === 'model_started') {
    timeline.asking = event;
    if (event.data.stage !== 'arguments' && event.data.stage !== 'summary') return;
    timeline.step = { ...step, promptSeq: event.seq };
    timeline.textId = `text-${event.seq}`;
  } else if (event.kind === 'route') {
    timeline.step = { route: { ...event.data, promptSeq: asking?.seq } };
  } else if (event.kind === 'run_started' || event.kind === 'router_fallback') {
    Object.assign(timeline, { step: {}, asking: undefined });
  }
}

function addEvent(timeline: Timeline, event: SessionEvent): void {
  const { rows } = timeline;
  const place = { id: String(event.seq), seq: event.seq };
  switch (event.kind) {
    case 'user':
      rows.push({ ...place, kind: 'request', event });
      return;
    case 'reply':
    case 'reply_cut':
      addReply(timeline, event, event.data.text);
      return;
    case 'final':
      if (!isSpoken(event.data)) break;
      addReply(timeline, event, event.data.summary);
      return;
    case 'model_changed':
      timeline.model = undefined;
      // The model that a session starts with is no change.
      if (timeline.firstSeq === 1 && !rows.some(({ kind }) => kind === 'request')) return;
      break;
    case 'run_started': {
      const { model } = event.data;
      // A session that has not chosen a model follows the settings, and those may have changed.
      if ((timeline.model ?? model) !== model) rows.push({ ...place, kind: 'remark', remark: modelRemark(model) });
      timeline.model = model;
      return;
    }
    case 'plan_approved':
      if (event.data.edited)
        rows.push({ ...place, id: `plan-${event.seq}`, kind: 'text', text: event.data.text, isEditedPlan: true });
      break;
    case 'pin_retired': {
      // Retiring the answered requests logs an event for each, and one row tells of them all.
      const previous = rows.at(-1);
      if (previous?.kind === 'remark' && previous.remark.text === remarkOn(event)?.text) return;
      break;
    }
    case 'compaction':
      rows.push({ ...place, kind: 'compaction', event });
      return;
  }
  const remark = remarkOn(event);
  if (remark) rows.push({ ...place, kind: 'remark', remark });
}

function addReply(timeline: Timeline, event: EventOf<'reply' | 'reply_cut' | 'final'>, text: string): void {
  const { rows, step } = timeline;
  const { seq, kind, data } = event;
  const id = timeline.textId ?? String(seq);
  timeline.textId = undefined;
  const reasoning = reasoningOf(event);
  // Its place is just before the event's, so that a search for the reply's words finds the reply.
  if (reasoning)
    rows.push({ id: reasoningId(id), seq: seq - 1, kind: 'reasoning', thoughts: [{ seq, text: reasoning }] });
  const images = kind === 'reply_cut' ? undefined : data.blocks?.flatMap(({ image }) => image ?? []);
  const final = event.kind === 'final' ? event : undefined;
  if (final || text.trim() || images?.length) rows.push({ id, seq, kind: 'text', text, final, step, images });
}

/** A call gets its row once something has happened to it. */
function addCalls({ rows, step, openCalls }: Timeline, event: SessionEvent): void {
  const unshown = new Set(openCalls.filter(({ state }) => state === 'proposed').map(({ id }) => id));
  for (const call of applyToCalls(openCalls, event).filter(({ state }) => state !== 'proposed')) {
    // A question or a plan is shown whole by the ending that follows.
    if (call.result?.handover && rows.at(-1)?.id === `calls-${call.id}`) rows.pop();
    else if (unshown.has(call.id) || !changeCall(rows, call)) addCall(rows, { ...call, step, firstSeq: event.seq });
  }
}

function addCall(rows: Row[], call: ShownCall): void {
  const span = ({ firstSeq }: ShownCall): number => Math.floor(firstSeq / groupSpanSeqs);
  const joins = (other: ShownCall): boolean => isLook(other) && isLook(call) && span(other) === span(call);
  const group = rows.at(-2);
  if (group?.kind === 'calls' && group.calls.every(joins)) liftReasoning(rows, group);
  const last = rows.at(-1);
  if (last?.kind === 'calls' && last.calls.every(joins)) {
    rows[rows.length - 1] = { ...last, seq: call.seq, calls: [...last.calls, call] };
  } else rows.push({ id: `calls-${call.id}`, seq: call.seq, kind: 'calls', calls: [call] });
}

/** A model thinks before every look. Those thoughts share one row above the group, which would otherwise never form. */
function liftReasoning(rows: Row[], group: RowOf<'calls'>): void {
  const [above, thought] = [rows.at(-3), rows.at(-1)];
  if (thought?.kind !== 'reasoning') return;
  if (above?.kind === 'reasoning')
    rows.splice(-3, 3, { ...above, thoughts: [...above.thoughts, ...thought.thoughts] }, group);
  else rows.splice(-2, 2, { ...thought, seq: (group.calls[0]?.firstSeq ?? group.seq) - 1 }, group);
}

/** Returns whether the call has a row. */
function changeCall(rows: Row[], call: Call): boolean {
  const index = rows.findLastIndex((row) => row.kind === 'calls' && row.calls.some(({ id }) => id === call.id));
  const row = rows[index];
  if (row?.kind !== 'calls') return false;
  const calls = row.calls.map((shown) => (shown.id === call.id ? { ...shown, ...call } : shown));
  rows[index] = { ...row, seq: Math.max(...calls.map(({ seq }) => seq)), calls };
  return true;
}
