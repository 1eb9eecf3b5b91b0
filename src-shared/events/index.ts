import * as z from 'zod';
import { type CallTransients, callEvents } from './calls.ts';
import { type ChangeTransients, changeEvents } from './changes.ts';
import { contextEvents } from './context.ts';
import { number, text } from './fields.ts';
import { gitEvents } from './git.ts';
import { inputEvents } from './input.ts';
import { type ModelTransients, modelEvents } from './models.ts';
import { routingEvents } from './routing.ts';
import { sessionEvents } from './session.ts';
import { parseTolerantly } from './tolerance.ts';

export type * from './calls.ts';
export type * from './changes.ts';
export type * from './fields.ts';
export type * from './git.ts';
export type * from './input.ts';
export type * from './models.ts';
export type * from './pause.ts';

const eventData = {
  ...sessionEvents,
  ...modelEvents,
  ...routingEvents,
  ...callEvents,
  ...changeEvents,
  ...contextEvents,
  ...gitEvents,
  ...inputEvents,
};

/** Events that are shown as they happen and never stored. */
export type TransientData = ModelTransients & CallTransients & ChangeTransients;

export type EventKind = keyof typeof eventData;
export type Data<Kind extends EventKind> = z.infer<(typeof eventData)[Kind]>;

interface Envelope<Seq, Kind, Payload> {
  version: 1;
  session_id: string;
  seq: Seq;
  /** Seconds since 1970. */
  time: number;
  kind: Kind;
  data: Payload;
}

export type EventOf<Kind extends EventKind> = { [K in Kind]: Envelope<number, K, Data<K>> }[Kind];
/** An event that only another version of Belay understands is read as `unrecognised`, which every fold passes over. */
export type SessionEvent = EventOf<EventKind> | Envelope<number, 'unrecognised', unknown>;
export type TransientEvent = { [K in keyof TransientData]: Envelope<null, K, TransientData[K]> }[keyof TransientData];
export type LiveEvent = SessionEvent | TransientEvent;

export type ProposedCall = Data<'reply'>['calls'][number];

const envelope = z.object({
  version: z.literal(1),
  session_id: text,
  seq: number.int().positive(),
  time: number,
  kind: text,
  data: z.unknown(),
});

/** Throws when `value` is not an event of this format version. */
export function parseEvent(value: unknown): SessionEvent {
  const event = envelope.parse(value);
  const data = Object.hasOwn(eventData, event.kind) && parseTolerantly(eventData[event.kind as EventKind], event.data);
  return data ? ({ ...event, data } as SessionEvent) : { ...event, kind: 'unrecognised' };
}
