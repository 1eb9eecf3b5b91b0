import { byteLength, keepEnds } from '../platform/text.ts';

/** A text that would be cut to less than this is left out. */
const minBytes = 200;

/** What a paragraph adds to a prompt, with its escapes and the blank line after it. */
export function textBytes(text: string): number {
  return byteLength(JSON.stringify(text)) + 2;
}

export function sumOfBytes(parts: { bytes: number }[]): number {
  return parts.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The bytes that a compaction has yet to give out. Nothing gets in unless it fits, so nothing can block a session. */
export class Room {
  #left: number;
  readonly #whole: Room | undefined;

  constructor(bytes: number, whole?: Room) {
    this.#left = bytes;
    this.#whole = whole;
  }

  get left(): number {
    return Math.max(0, Math.floor(Math.min(this.#left, this.#whole?.left ?? Infinity)));
  }

  /** At most `bytes` of this room. What the part does not use stays here. */
  part(bytes: number): Room {
    return new Room(bytes, this);
  }

  /** Whether there was room for `bytes`. If so, they are now used. */
  take(bytes: number): boolean {
    if (bytes > this.left) return false;
    for (let room: Room | undefined = this; room; room = room.#whole) room.#left -= bytes;
    return true;
  }

  /** As much of `text` as there is room for: all of it, its start and end, or nothing. */
  fit(text: string | undefined, howToReach?: string): string | undefined {
    if (!text || this.take(textBytes(text))) return text;
    for (let bytes = this.left; bytes >= minBytes; bytes = Math.floor(bytes * 0.9)) {
      const cut = keepEnds(text, bytes, howToReach);
      if (this.take(textBytes(cut))) return cut;
    }
    return undefined;
  }
}
