import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { crc32 } from 'node:zlib';
import type { Reply } from './script.ts';

const KEEP_ALIVE_MS = 50;

type Frame = string | Buffer;

/** A reply as it goes over the wire. */
export interface Stream {
  contentType?: string;
  /** The reasoning, text and calls. */
  start: Frame[];
  /** The finish reason and usage. */
  end: Frame[];
  keepAlive?: Frame;
  error(error: unknown): Frame;
}

export const randomId = (length: number) => randomBytes(length).toString('hex').slice(0, length);

/** Short texts come in small pieces, as from a model, and long ones in at most twenty. */
export function pieces(text = ''): string[] {
  return text.match(new RegExp(`.{1,${Math.max(12, Math.ceil(text.length / 20))}}`, 'gsu')) ?? [];
}

export const dataEvent = (data: unknown) => `data: ${JSON.stringify(data)}\n\n`;
export const namedEvent = (type: string, fields: object) => `event: ${type}\n${dataEvent({ type, ...fields })}`;

export const AMAZON_STREAM = 'application/vnd.amazon.eventstream';

/** A message of Amazon's event stream: two lengths, their checksum, the headers, the payload, and a checksum of all. */
export function amazonEvent(type: string, payload: unknown, kind: 'event' | 'exception' = 'event') {
  const uint32 = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const withChecksum = (...bytes: Buffer[]) => Buffer.concat([...bytes, uint32(crc32(Buffer.concat(bytes)))]);
  const stringType = 7;
  const headers = Buffer.concat(
    Object.entries({ [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind }).flatMap(
      ([name, value]) => [[name.length], name, [stringType, 0, value.length], value].map((part) => Buffer.from(part)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  return withChecksum(withChecksum(uint32(16 + headers.length + body.length), uint32(headers.length)), headers, body);
}

export function play(response: ServerResponse, stream: Stream, fault?: Reply['fault']) {
  const joined = (...frames: Frame[]) => Buffer.concat([...stream.start, ...frames].map((frame) => Buffer.from(frame)));
  response.writeHead(200, { 'content-type': stream.contentType ?? 'text/event-stream' });
  if (fault === 'hang') {
    response.flushHeaders();
    response.write(joined());
    const timer = stream.keepAlive && setInterval(() => response.write(stream.keepAlive), KEEP_ALIVE_MS);
    response.on('close', () => clearInterval(timer));
  } else if (fault === 'reset') response.write(joined(), () => response.destroy());
  else if (fault === 'end') response.end(joined());
  else response.end(fault ? joined(stream.error(fault.error)) : joined(...stream.end));
}
