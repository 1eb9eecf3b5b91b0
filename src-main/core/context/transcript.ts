import type { Attachment, Data, EventOf, SessionEvent, Wire } from '#shared/events/index.ts';
import { listSome } from '#shared/session/describe-changes.ts';
import { isConversationPrompt } from '#shared/session/usage.ts';
import { isSpoken } from '#shared/session/wait.ts';
import { readArguments, readResult } from '../log/call-record.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Message } from '../models/model.ts';
import { attachmentExcerpts, imagesAmong } from './attachments.ts';
import { isCheckpoint, readCheckpoint } from './checkpoint.ts';
import { type CallResult, type Entry, type Exchange, entryBytes, imagesOf, toMessages } from './entries.ts';
import { type LoggedReply, originalOf } from './original-reply.ts';

/** What the generator sees after the instructions: the latest checkpoint, then everything since, appended. */
export class Transcript {
  readonly #folder: SessionFolder;
  /** Events wait here until someone looks, so a replay opens no artifact that a later compaction drops. */
  #waiting: SessionEvent[] = [];
  #entries: Entry[] = [];
  readonly #sizes = new WeakMap<Entry, number>();
  readonly #messages = new WeakMap<Entry, { hidden: string; messages: Message[] }>();
  #wire: Wire | undefined;
  /** How many entries the latest prompt held. */
  #sent: number | undefined;
  /** The same, also once it has been answered or has failed. */
  #frozen = 0;
  #compactedSinceSent = false;

  constructor(folder: SessionFolder) {
    this.#folder = folder;
  }

  apply(event: SessionEvent): void {
    if (isCheckpoint(event)) this.#waiting = this.#waiting.filter(({ kind }) => kind === 'run_started');
    this.#waiting.push(event);
  }

  get entries(): Entry[] {
    for (const event of this.#waiting) this.#add(event);
    this.#waiting = [];
    return this.#entries;
  }

  /** The messages are kept, so that an image is read only once. */
  messages(isHidden: (image: Attachment) => boolean): Message[] {
    return this.entries.flatMap((entry) => {
      const hidden = imagesOf([entry]).map(isHidden).join();
      const known = this.#messages.get(entry);
      const messages = known?.hidden === hidden ? known.messages : toMessages(entry, this.#folder, isHidden);
      this.#messages.set(entry, { hidden, messages });
      return messages;
    });
  }

  bytes(entries = this.entries): number {
    let sum = 0;
    for (const entry of entries) {
      const size = this.#sizes.get(entry) ?? entryBytes(entry);
      this.#sizes.set(entry, size);
      sum += size;
    }
    return sum;
  }

  #add(event: SessionEvent): void {
    const { seq } = event;
    const notice = (text: string, kind: 'notice' | 'lasting' = 'notice'): number =>
      this.#entries.push({ kind, seq, text });
    switch (event.kind) {
      case 'compaction':
        if (!isCheckpoint(event)) break;
        this.#entries = readCheckpoint(this.#folder, event.data.checkpoint) ?? [];
        this.#frozen = this.#entries.length;
        this.#sent = undefined;
        this.#compactedSinceSent = true;
        break;
      case 'user':
        this.#entries.push({
          kind: 'request',
          seq,
          text: this.#requestText(event),
          images: imagesAmong(event.data.attachments),
        });
        break;
      case 'pin_added':
        notice(`[The user pinned a rule. It applies from now on.]\n${event.data.text}`, 'lasting');
        break;
      case 'plan_approved':
        notice(
          event.data.edited
            ? `[The user edited your plan and approved it. Planning is over: carry out this version.]\n${event.data.text}`
            : '[The user approved your plan. Planning is over: carry it out.]',
          'lasting',
        );
        break;
      case 'notice':
        notice(event.data.text, isLasting(event.data) ? 'lasting' : 'notice');
        break;
      case 'situation':
        this.#addSituation({ kind: 'lasting', seq, text: event.data.text });
        break;
      case 'selection':
        notice(event.data.text);
        break;
      case 'run_started':
        this.#wire = event.data.wire;
        this.#sent = undefined;
        break;
      case 'model_started':
        this.#sent = isConversationPrompt(event.data) ? this.#entries.length : undefined;
        this.#frozen = this.#entries.length;
        this.#compactedSinceSent = false;
        break;
      case 'reply': {
        const calls = event.data.calls.map(({ echo: _, ...call }) => call);
        this.#addReply({ kind: 'exchange', seq, text: event.data.text, calls }, event.data);
        break;
      }
      case 'final':
        if (isSpoken(event.data) && !this.#wasOffered(event.data))
          this.#addReply({ kind: 'exchange', seq, text: event.data.summary, calls: [] }, event.data);
        break;
      case 'tool_finished': {
        const { tool, images, read, printed, change } = event.data;
        const written = tool === 'write' && change?.after ? { path: change.path, hash: change.after } : undefined;
        const text = withPointer(readResult(this.#folder, event.data), event);
        this.#addResult(event.data, { seq, text, images, read, printed, written });
        break;
      }
      case 'call_skipped':
        this.#addResult(event.data, { seq, text: event.data.text });
        break;
      case 'tool_uncertain':
        this.#addResult(event.data, { seq, text: describeUncertain(event.data) });
        break;
      case 'command_ended':
        notice(
          `[The running command has ended, exit code ${event.data.exit_code ?? 'unknown'}. Unless you have just waited for it, an empty bash command gives the rest of its output.]`,
        );
        break;
      case 'job_ended':
        notice(describeJobEnd(event.data));
        break;
      case 'undo':
        notice(
          `[The user restored other versions of: ${listSome(
            event.data.changes.map(({ path }) => path),
            50,
          )}. Read them again before relying on them.]`,
        );
        break;
      case 'stopped':
        notice('[The user stopped the run here.]');
        break;
    }
  }

  /** What was logged while the model was writing goes after its reply, which is signed for the prompt that it saw. */
  #addReply(exchange: Exchange, logged: LoggedReply): void {
    const original = this.#compactedSinceSent ? undefined : originalOf(logged, exchange.text, this.#wire);
    this.#entries.splice(this.#sent ?? this.#entries.length, 0, { ...exchange, original });
    this.#sent = undefined;
  }

  /** Whether this is a plan that the latest call already shows. */
  #wasOffered({ pause, summary }: Data<'final'>): boolean {
    if (pause?.reason !== 'plan') return false;
    const calls = this.#entries.findLast((entry) => entry.kind === 'exchange')?.calls ?? [];
    return calls.some(({ arguments: { text } }) => String(text).trim() === summary);
  }

  /** It goes before the requests that have yet to be sent, so that the user's words come last. */
  #addSituation(situation: Entry): void {
    const afterOthers = this.#entries.findLastIndex(({ kind }) => kind !== 'request') + 1;
    this.#entries.splice(Math.max(afterOthers, this.#frozen), 0, situation);
  }

  #requestText({ seq, data }: EventOf<'user'>): string {
    const excerpts = attachmentExcerpts(this.#folder, { seq, attachments: data.attachments ?? [] });
    return [...(data.steering ? ['[The user adds this while you work]'] : []), data.text, ...excerpts].join('\n\n');
  }

  /** A result with no open call is a late one, comes from JevSeek, or follows a lost record. */
  #addResult({ call_id, tool, target }: { call_id: string; tool: string; target?: string }, result: CallResult): void {
    if (this.#fillResult(call_id, result)) return;
    const input = readArguments(this.#folder, call_id) ?? { target };
    this.#entries.push({
      kind: 'exchange',
      seq: result.seq,
      text: '',
      calls: [{ call_id, tool, arguments: input, result }],
    });
  }

  /** Only the latest exchange is open: the earlier ones have been sent, and must not change. */
  #fillResult(callId: string, result: CallResult): boolean {
    const exchange = this.#entries.findLast((entry) => entry.kind === 'exchange');
    const call = exchange?.calls.find(({ call_id }) => call_id === callId);
    if (!exchange || !call || call.result) return false;
    call.result = result;
    this.#sizes.delete(exchange);
    this.#messages.delete(exchange);
    return true;
  }
}

/** Whether the head will hold it after a compaction. */
function isLasting({ topic }: Data<'notice'>): boolean {
  return ['instructions', 'command', 'servers', 'server_instructions', 'no_images'].includes(topic);
}

function withPointer(text: string, { seq, data }: EventOf<'tool_finished'>): string {
  return data.full_output ? `${text}\n[Whole output: recall record_seq=${seq}]` : text;
}

function describeJobEnd({ job, exit_code, by }: Data<'job_ended'>): string {
  if (by === 'user') return `[The user stopped job ${job}.]`;
  if (by === 'rights')
    return `[Job ${job} was stopped, as the user has taken away access that it had. Start it again if it is needed.]`;
  if (by === 'restart') return `[Job ${job} went with the earlier shell.]`;
  return `[Job ${job} has ended${exit_code === null ? '' : `, exit code ${exit_code}`}.]`;
}

function describeUncertain({ note, evidence }: Data<'tool_uncertain'>): string {
  return [
    'The outcome of this call is unknown: it was interrupted, and may have had its effect wholly, partly or not at all.',
    'It was not run again. Check the current state before you repeat it.',
    evidence,
    note && `The user's note: ${note}`,
  ]
    .filter(Boolean)
    .join('\n');
}
