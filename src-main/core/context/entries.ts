import type { Attachment, JsonObject, ProposedCall, ToolFacts } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Message } from '../models/model.ts';
import { byteLength } from '../platform/text.ts';

// The generator's view is a list of entries. They are plain JSON, so a checkpoint is a view written down.

export interface CallResult {
  seq: number;
  text: string;
  images?: Attachment[];
  /** The file that `text` shows. */
  read?: ToolFacts['read'];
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
  /** The files that a head shows whole. */
  snapshots?: { path: string; hash: string; seq: number }[];
}

/** One reply with its calls and their results. Without calls it is an answer. */
export interface Exchange {
  kind: 'exchange';
  seq: number;
  text: string;
  echo?: JsonObject;
  calls: ViewCall[];
}

export type Entry = TextEntry | Exchange;

/** About 1,600 tokens: providers scale an image down to roughly that. */
export const imageBytes = 6400;

/** Images are loaded from `folder`, and left out without one. */
export function toMessages(entry: Entry, folder: SessionFolder | undefined): Message[] {
  return render(entry, (images) =>
    images.flatMap(({ mime, artifact }) => {
      const bytes = folder?.readArtifact(artifact);
      return bytes ? [{ mime, base64: bytes.toString('base64') }] : [];
    }),
  );
}

/** What an entry adds to a request. */
export function entryBytes(entry: Entry): number {
  let images = 0;
  const messages = render(entry, (found) => {
    images += found.length;
    return [];
  });
  const calls = entry.kind === 'exchange' ? entry.calls.length : 0;
  // The wire format wraps each message and call in a little more than ours does.
  return byteLength(JSON.stringify(messages)) + 16 * messages.length + 40 * calls + images * imageBytes;
}

export function callsOf(entries: Entry[]): ViewCall[] {
  return entries.flatMap((entry) => (entry.kind === 'exchange' ? entry.calls : []));
}

/** The files whose text is in view, with the hash that they had. `seq` is set where one is shown whole. */
export function filesInView(entries: Entry[]): Map<string, { hash: string; seq?: number }> {
  const files = new Map<string, { hash: string; seq?: number }>();
  for (const entry of entries) {
    if (entry.kind !== 'exchange') for (const { path, ...file } of entry.snapshots ?? []) files.set(path, file);
    for (const { result } of callsOf([entry])) {
      if (!result?.read) continue;
      const { path, hash, lines } = result.read;
      const known = files.get(path);
      if (known?.hash !== hash || !known.seq) files.set(path, { hash, seq: lines ? undefined : result.seq });
    }
  }
  return files;
}

type LoadImages = (images: Attachment[]) => { mime: string; base64: string }[];

function render(entry: Entry, load: LoadImages): Message[] {
  const user = (text: string, images: Attachment[] = []): Message =>
    images.length > 0 ? { role: 'user', text, images: load(images) } : { role: 'user', text };
  if (entry.kind !== 'exchange') return [user(entry.text, entry.images)];

  const resultText = (call: ViewCall): string => call.result?.text ?? 'The record of this result was lost.';
  const images = entry.calls.flatMap(({ result }) => result?.images ?? []);
  // Providers may reject a call that their model did not make, so the calls that code made are told in words.
  if (entry.calls.some(({ wire_id }) => !wire_id)) {
    const told = entry.calls.map(
      (call) => `[Belay ran ${call.tool} ${JSON.stringify(call.arguments)}]\n${resultText(call)}`,
    );
    return [user(told.join('\n\n'), images)];
  }
  const calls = entry.calls.map(({ wire_id = '', tool, arguments: input, echo }) => ({
    id: wire_id,
    name: tool,
    arguments: JSON.stringify(input),
    echo,
  }));
  return [
    { role: 'assistant', text: entry.text, calls, echo: entry.echo },
    ...entry.calls.map((call): Message => ({ role: 'tool', callId: call.wire_id ?? '', text: resultText(call) })),
    // A tool message cannot carry an image.
    ...(images.length > 0 ? [user('[The images from those results]', images)] : []),
  ];
}
