import { stripVTControlCharacters } from 'node:util';
import type { PlanEntry, SessionUpdate } from '@agentclientprotocol/sdk';
import { isImage } from '#shared/attachments.ts';
import type { Data, JsonObject, LiveEvent, SessionEvent } from '#shared/events/index.ts';
import { applyToCalls, type Call, isPending, isUnderway } from '#shared/session/calls.ts';
import { reasoningOf } from '#shared/session/reasoning.ts';
import { tallyUsage } from '#shared/session/usage.ts';
import { isSpoken } from '#shared/session/wait.ts';
import { describeProgress } from '#shared/wording/progress.ts';
import { describeReceipt } from '#shared/wording/receipt.ts';
import { plainBlock, plainContent } from './markdown.ts';
import type { Place } from './place.ts';
import { describeCall, resultContent } from './tool-calls.ts';

type Chunk = 'agent_message_chunk' | 'agent_thought_chunk';

/** The session's usage so far, kept up step by step. */
interface Usage {
  throughSeq: number;
  costUsd: number;
  isCostKnown: boolean;
  /** The model's window, and what the latest prompt took of it. */
  size?: Data<'budget'>['window_tokens'];
  tokens?: Data<'usage'>['tokens'];
}

/** Of the events that have a line of progress, those that no call or message shows already. */
const noticed = /^(retry|repair|router_fallback|setup|compaction|job_ended|log_repaired|cleanup_warning)$/;
const outputEveryMs = 300;
const outputLength = 4000;

/** Turns a session's events into the updates that an editor shows, both as they happen and from the log. */
export class Transcript {
  readonly #place: Place;
  readonly #open: Call[] = [];
  /** The arguments of the calls that the editor has yet to be shown. */
  readonly #arguments = new Map<string, JsonObject>();
  readonly #shown = new Set<string>();
  /** The end of what each running command has printed. */
  readonly #outputs = new Map<string, { text: string; timer?: NodeJS.Timeout }>();
  /** What the editor has of the current reply. */
  #said = { agent_message_chunk: '', agent_thought_chunk: '' };
  #lastUpdate = '';
  #hasPlan = false;
  readonly #usage: Usage = { throughSeq: 0, costUsd: 0, isCostKnown: true };

  constructor(place: Place) {
    this.#place = place;
  }

  replay(events: SessionEvent[]): void {
    for (const event of events) {
      if (event.kind === 'user') this.#showRequest(event.data);
      if (event.kind === 'error') this.notice(event.data.message);
      if (event.kind !== 'usage') this.apply(event);
    }
    this.#showUsage();
  }

  apply(event: LiveEvent): void {
    const { kind, data } = event;
    if (kind === 'model_started' && !data.question) this.#said = { agent_message_chunk: '', agent_thought_chunk: '' };
    if (kind === 'answer_delta') this.#stream('agent_message_chunk', data.text);
    if (kind === 'reasoning_delta') this.#stream('agent_thought_chunk', data.text);
    if (kind === 'reply_cut') this.#showReply(data.text, data.reasoning);
    if (kind === 'reply') {
      this.#showReply(data.text, reasoningOf(event));
      for (const call of data.calls) this.#arguments.set(call.call_id, call.arguments);
    }
    if (kind === 'tool_output') this.#showOutput(data.call_id, data.text);
    if (event.seq !== null) for (const call of applyToCalls(this.#open, event)) this.#showCall(call);
    if (kind === 'tool_finished' && data.note) this.#showPlan(data.note, 'checklist');
    if (kind === 'final') this.#showEnding(data, reasoningOf(event));
    if (kind === 'usage') this.#showUsage();
    if (kind === 'renamed') this.#tell({ sessionUpdate: 'session_info_update', title: data.title });
    const line = noticed.test(kind) && describeProgress(event);
    if (line) this.notice(line);
  }

  /** Something that Belay itself has to say. */
  notice(text: string): void {
    const [title = '', ...rest] = text.split('\n');
    if (!this.#place.editor.capabilities.session?.notices) this.report(text);
    else this.#tell({ sessionUpdate: 'notice', severity: 'info', title, description: rest.join('\n') || null });
  }

  /** The same, as part of the conversation, where it stays. */
  report(text: string): void {
    this.#paragraph('agent_message_chunk', plainBlock(text), true);
  }

  #tell(update: SessionUpdate): void {
    this.#lastUpdate = update.sessionUpdate;
    this.#place.editor.tell(update);
  }

  /** Editors join neighbouring chunks, and a fence has to have its lines to itself. */
  #paragraph(sessionUpdate: Chunk, text: string, isFenced = false): void {
    const apart = (isFenced || this.#lastUpdate === sessionUpdate ? '\n\n' : '') + text + (isFenced ? '\n' : '');
    this.#tell({ sessionUpdate, content: { type: 'text', text: apart } });
  }

  #stream(sessionUpdate: Chunk, text: string): void {
    if (this.#said[sessionUpdate]) this.#tell({ sessionUpdate, content: { type: 'text', text } });
    else this.#paragraph(sessionUpdate, text);
    this.#said[sessionUpdate] += text;
  }

  /** Shows what was not streamed. */
  #showReply(text: string, reasoning: string): void {
    if (reasoning && !this.#said.agent_thought_chunk) this.#stream('agent_thought_chunk', reasoning);
    if (this.#said.agent_message_chunk.includes(text.trim())) return;
    this.#paragraph('agent_message_chunk', text);
    this.#said.agent_message_chunk = text;
  }

  #showEnding(final: Data<'final'>, reasoning: string): void {
    const { summary, pause, receipt, status } = final;
    if (isSpoken(final)) this.#showReply(summary, reasoning);
    else this.report(summary);
    if (pause?.reason === 'plan') this.#showPlan(summary, 'steps');
    // Belay does not know which steps of a plan were done, so the list is taken down and not ticked off.
    if (status === 'completed' && this.#hasPlan) {
      this.#hasPlan = false;
      this.#tell({ sessionUpdate: 'plan', entries: [] });
    }
    const lines = describeReceipt(receipt);
    if (lines.length > 0) this.report(lines.join('\n'));
  }

  #showRequest({ text, attachments = [] }: Data<'user'>): void {
    const { api, editor, id } = this.#place;
    const sessionUpdate = 'user_message_chunk';
    const files = attachments.flatMap(({ name, mime }) => (isImage(mime) ? [] : `\n[Attached: ${name}]`));
    this.#tell({ sessionUpdate, content: { type: 'text', text: text + files.join('') } });
    for (const { artifact, mime: mimeType } of attachments.filter(({ mime }) => isImage(mime))) {
      editor.tell(async () => {
        const data = Buffer.from(await api.call('attachment.read', { id, artifact })).toString('base64');
        return { sessionUpdate, content: { type: 'image', mimeType, data } };
      });
    }
  }

  #showCall(call: Call): void {
    const { id, state } = call;
    // A proposed call has no target yet, and a question is shown as the message that it ends the run with.
    if (state === 'proposed' || (call.tool === 'question' && state !== 'failed')) return;
    const described = describeCall(call, this.#place.folder);
    const isNew = !this.#shown.has(id);
    const hasResult = !isPending(call) && state !== 'running';
    if (isNew) this.#tell({ sessionUpdate: 'tool_call', ...described, rawInput: this.#arguments.get(id) });
    else if (!hasResult) this.#tell({ sessionUpdate: 'tool_call_update', ...described });
    this.#shown.add(id);
    this.#arguments.delete(id);
    if (!hasResult) return;
    if (!isUnderway(call)) {
      clearTimeout(this.#outputs.get(id)?.timer);
      this.#outputs.delete(id);
    }
    this.#place.editor.tell(async () => {
      // The call has to be seen to end even if its diffs cannot be read.
      const content = await resultContent(this.#place, call).catch(() => plainContent(call.text));
      return { sessionUpdate: 'tool_call_update', ...described, content };
    });
  }

  /** Each update replaces the last, so they are sent now and then, and not for every piece. */
  #showOutput(toolCallId: string, piece: string): void {
    if (!this.#open.some((call) => call.id === toolCallId && isUnderway(call))) return;
    const output = this.#outputs.get(toolCallId) ?? { text: '' };
    this.#outputs.set(toolCallId, output);
    output.text = (output.text + piece).slice(-outputLength);
    output.timer ??= setTimeout(() => {
      output.timer = undefined;
      const text = stripVTControlCharacters(output.text).replace(/\r+\n?/g, '\n');
      this.#place.editor.tell({ sessionUpdate: 'tool_call_update', toolCallId, content: plainContent(text) });
    }, outputEveryMs).unref();
  }

  /** The steps of a plan are the outermost items of its lists. Of a note, only a checklist counts. */
  #showPlan(markdown: string, wanted: 'steps' | 'checklist'): void {
    // As in "1. Add a test" or "- [x] Add a test"
    const items = [...markdown.matchAll(/^(?:[-*+]|\d+[.)]) +(?:\[([ xX])\] +)?(\S.*)/gm)];
    const entries = items.flatMap(([, box, content = '']): PlanEntry[] =>
      box || wanted === 'steps' ? [{ content, priority: 'medium', status: box?.trim() ? 'completed' : 'pending' }] : [],
    );
    if (entries.length === 0) return;
    this.#hasPlan = true;
    this.#tell({ sessionUpdate: 'plan', entries });
  }

  /** What is not known is left out. */
  #showUsage(): void {
    const { api, editor, id } = this.#place;
    const usage = this.#usage;
    editor.tell(async () => {
      const fresh = await api.call('session.usage', { id, afterSeq: usage.throughSeq });
      // A prompt that has no reply yet is counted the next time, with what became of it.
      const events = fresh.slice(0, fresh.findLastIndex(({ kind }) => kind === 'usage') + 1);
      for (const { kind, data, seq } of events) {
        usage.throughSeq = seq;
        if (kind === 'budget') usage.size = data.window_tokens;
        if (kind === 'usage' && ['arguments', 'summary'].includes(data.stage)) usage.tokens = data.tokens;
      }
      const { costUsd } = tallyUsage(events, true).total;
      usage.costUsd += costUsd.value;
      usage.isCostKnown &&= costUsd.unknown === 0;
      const { size, tokens } = usage;
      if (!size || !tokens?.input) return undefined;
      const cost = usage.isCostKnown ? { amount: usage.costUsd, currency: 'USD' } : null;
      return { sessionUpdate: 'usage_update', used: tokens.input + (tokens.output ?? 0), size, cost };
    });
  }
}
