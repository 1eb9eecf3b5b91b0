import type { Attachment, Block, FileRead, ProposedCall } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Image, Message } from '../models/model.ts';
import { byteLength } from '../platform/text.ts';

// The generator's view is a list of entries. They are plain JSON, so a checkpoint is a view written down.

export interface CallResult {
  seq: number;
  text: string;
  images?: Attachment[];
  /** The file that `text` shows. */
  read?: FileRead;
  printed?: FileRead[];
  /** The file whose whole text is in the call's arguments. */
  written?: FileRead;
}

/** A file, or some lines of it, that is in view. `seq` is when the model was first shown it. */
export interface Shown extends FileRead {
  seq: number;
  bytes: number;
  /** It is in the arguments of a `write`, so a `read` would not show the same. */
  isWritten?: true;
}

export interface ViewCall extends ProposedCall {
  result?: CallResult;
}

export interface TextEntry {
  /** A `lasting` text moves into the head at a compaction; a `notice` is dropped once the model has seen it. */
  kind: 'head' | 'request' | 'lasting' | 'notice';
  seq: number;
  text: string;
  images?: Attachment[];
  /** The files that a head shows. Checkpoints of Belay 0.1 have no sizes. */
  snapshots?: (Omit<Shown, 'bytes'> & { bytes?: number })[];
}

/** One reply with its calls and their results. Without calls it is an answer. */
export interface Exchange {
  kind: 'exchange';
  seq: number;
  text: string;
  /** The reply as it came, for the model that made it. */
  original?: { blocks: Block[]; madeBy: string };
  calls: ViewCall[];
}

export type Entry = TextEntry | Exchange;

/** About 1,600 tokens: providers scale an image down to roughly that. */
export const imageBytes = 6400;

/** Images are loaded from `folder`, but for those that are `hidden`. */
export function toMessages(entry: Entry, folder: SessionFolder, hidden: (image: Attachment) => boolean): Message[] {
  return render(entry, (image) => {
    const bytes = !hidden(image) && folder.readArtifact(image.artifact);
    return bytes ? { mime: image.mime, base64: bytes.toString('base64') } : undefined;
  });
}

/** The images that the user and the tools have shown in these entries. */
export function imagesOf(entries: Entry[]): Attachment[] {
  return entries.flatMap((entry) =>
    entry.kind === 'exchange' ? entry.calls.flatMap(({ result }) => result?.images ?? []) : (entry.images ?? []),
  );
}

/** What an entry adds to a prompt. */
export function entryBytes(entry: Entry): number {
  let images = 0;
  const messages = render(entry, ({ mime }) => {
    images++;
    return { mime, base64: '' };
  });
  const calls = entry.kind === 'exchange' ? entry.calls.length : 0;
  // The wire format wraps each message and call in a little more than ours does.
  return byteLength(JSON.stringify(messages)) + 16 * messages.length + 40 * calls + images * imageBytes;
}

export function callsOf(entries: Entry[]): ViewCall[] {
  return entries.flatMap((entry) => (entry.kind === 'exchange' ? entry.calls : []));
}

/** What has come since the model last replied, with the calls that it then made. */
export function unseenEntries(entries: Entry[]): Entry[] {
  const index = entries.findLastIndex(
    (entry) => entry.kind === 'exchange' && entry.calls.every(({ wire_id }) => wire_id),
  );
  const reply = entries[index];
  const hasCalls = reply?.kind === 'exchange' && reply.calls.length > 0;
  return entries.slice(hasCalls ? index : index + 1).filter(({ kind }) => kind !== 'head');
}

/** The parts of files that `entries` show, oldest first, without those that a later one covers. */
export function shownIn(entries: Entry[]): Shown[] {
  const byPath = new Map<string, Shown[]>();
  for (const part of entries.flatMap(partsOf)) {
    const earlier = byPath.get(part.path) ?? [];
    // Another look at a few lines does not replace the whole file.
    if (part.lines && earlier.some(({ lines }) => !lines)) continue;
    const [first = 1, last = Infinity] = part.lines ?? [];
    const uncovered = earlier.filter(({ lines }) => lines && (lines[0] < first || lines[1] > last));
    byPath.set(part.path, [...uncovered, part]);
  }
  return [...byPath.values()].flat().sort((a, b) => a.seq - b.seq);
}

/** The files whose text is in view, with the hash that they had. `seq` is set where one is shown whole. */
export function filesInView(entries: Entry[]): Map<string, { hash: string; seq?: number }> {
  return new Map(
    shownIn(entries).map(({ path, hash, seq, lines, isWritten }) => [
      path,
      { hash, seq: lines || isWritten ? undefined : seq },
    ]),
  );
}

function partsOf(entry: Entry): Shown[] {
  if (entry.kind !== 'exchange') return (entry.snapshots ?? []).map((part) => ({ bytes: 0, ...part }));
  return entry.calls.flatMap(({ result, arguments: input }) => {
    if (!result) return [];
    const { seq, text, read, printed, written } = result;
    if (written) return { ...written, seq, bytes: byteLength(String(input.file_text)), isWritten: true };
    const files = read ? [read] : (printed ?? []);
    return files.map((file) => ({ ...file, seq, bytes: byteLength(text) / files.length }));
  });
}

type LoadImage = (image: Attachment) => Image | undefined;

function render(entry: Entry, load: LoadImage): Message[] {
  const user = (text: string, images: Attachment[] = []): Message => {
    if (images.length === 0) return { role: 'user', text };
    const loaded = images.map(load);
    const missing = images.filter((_, index) => !loaded[index]).map(({ name }) => `[${name} could not be shown]`);
    return { role: 'user', text: [text, ...missing].join('\n'), images: loaded.filter((image) => image !== undefined) };
  };
  if (entry.kind !== 'exchange') return [user(entry.text, entry.images)];

  const resultText = (call: ViewCall): string => call.result?.text ?? 'The record of this result was lost.';
  const images = imagesOf([entry]);
  // Providers may reject a call that their model did not make, so the calls that code made are told in words.
  if (entry.calls.some(({ wire_id }) => !wire_id)) {
    const told = entry.calls.map(
      (call) => `[Belay ran ${call.tool} ${JSON.stringify(call.arguments)}]\n${resultText(call)}`,
    );
    return [user(told.join('\n\n'), images)];
  }
  const calls = entry.calls.map(({ wire_id = '', tool, arguments: input }) => ({
    id: wire_id,
    name: tool,
    arguments: JSON.stringify(input),
  }));
  const blocks = entry.original?.blocks.map(({ image, ...block }) => ({ ...block, image: image && load(image) }));
  return [
    { role: 'assistant', text: entry.text, calls, blocks, madeBy: entry.original?.madeBy },
    ...entry.calls.map((call): Message => ({ role: 'tool', callId: call.wire_id ?? '', text: resultText(call) })),
    // A tool message cannot carry an image.
    ...(images.length > 0 ? [user('[The images from those results]', images)] : []),
  ];
}
