import { type Connection, Queue } from '#core/api/index.ts';
import { messageOf } from '#shared/errors.ts';
import type { Data, LiveEvent } from '#shared/events/index.ts';
import { clip, count } from '#shared/format.ts';
import { isAsking } from '#shared/session/wait.ts';
import { describeProgress } from '#shared/wording/progress.ts';
import { describeReceipt } from '#shared/wording/receipt.ts';
import type { Output } from '../output.ts';

const maxDiffLines = 40;
const maxOutputLines = 5;
const maxLineLength = 300;
/** What these calls say is shown whole when the run ends. */
const handoverTools = ['question', 'plan'];

/** Prints a session's events as they happen. */
export class Transcript {
  readonly #api: Connection;
  readonly #output: Output;
  /** A diff has to be fetched, and later events wait for it. */
  readonly #printing = new Queue();
  /** All that was streamed for this request, which its events then repeat. */
  #streamed = '';
  #isNewReply = true;
  /** The call whose diff was shown for approval. */
  #previewed: string | undefined;

  constructor(api: Connection, output: Output) {
    this.#api = api;
    this.#output = output;
  }

  add(event: LiveEvent): void {
    this.#printing.run(() => this.#print(event)).catch((error) => this.#output.note(messageOf(error)));
  }

  /** Resolves when all that was added is on the screen. */
  printed(): Promise<void> {
    return this.#printing.ended();
  }

  showEnding({ summary, receipt, pause }: Data<'final'>): void {
    this.#say(summary);
    this.#streamed = '';
    // The work goes on after a question or a plan, and its answer has the whole receipt.
    const lines = isAsking(pause) ? [] : describeReceipt(receipt);
    if (lines.length > 0) this.#output.note(`\n${lines.join('\n')}`, 'dim');
    this.#output.note('');
  }

  async #print(event: LiveEvent): Promise<void> {
    const { kind, data } = event;
    if (kind === 'answer_delta') return this.#stream(data.text);
    if (kind === 'reply') return this.#say(data.text);
    if (kind === 'final') return this.showEnding(data);
    if (kind === 'model_started' || kind === 'retry') this.#isNewReply = true;
    if (kind === 'user') this.#streamed = '';
    if (kind === 'approval_requested' && data.preview.kind === 'write') this.#previewed = data.call_id;
    if (kind === 'session' || (kind === 'tool_started' && handoverTools.includes(data.tool))) return;
    // Its evidence has just been shown.
    if (kind === 'tool_uncertain') return;
    if (kind === 'tool_finished') await this.#showResult(event.session_id, data);
    const line = describeProgress(event);
    if (line) this.#output.note(line, kind === 'tool_started' ? 'cyan' : 'dim');
  }

  #stream(piece: string): void {
    this.#streamed += piece;
    if (!this.#isNewReply) return void this.#output.stream(piece);
    if (!piece.trim()) return;
    this.#isNewReply = false;
    this.#output.note('');
    this.#output.stream(piece.trimStart());
  }

  #say(text: string): void {
    if (!this.#streamed.includes(text.trim())) this.#output.note(`\n${text.trim()}`);
  }

  async #showResult(id: string, { call_id: callId, tool, change }: Data<'tool_finished'>): Promise<void> {
    if (tool === 'bash') {
      const lines = linesOf(await this.#api.call('call.output', { id, callId }));
      const earlier =
        lines.length > maxOutputLines ? [`… ${count(lines.length - maxOutputLines, 'earlier line')}`] : [];
      for (const line of [...earlier, ...lines.slice(-maxOutputLines)]) this.#output.note(`  │ ${line}`, 'dim');
    }
    if (!change || callId === this.#previewed) return;
    for (const { diff = '' } of (await this.#api.call('changes.ofCall', { id, callId })).files) {
      // The first two lines name the file, as the call's own line has.
      const lines = linesOf(diff).slice(2);
      if (lines.length > 0) this.#output.note(lines.slice(0, maxDiffLines).join('\n'), 'diff');
      if (lines.length > maxDiffLines) {
        this.#output.note(`… ${count(lines.length - maxDiffLines, 'more line')}, which /diff shows`, 'dim');
      }
    }
  }
}

function linesOf(text: string): string[] {
  const trimmed = text.trimEnd();
  return trimmed ? trimmed.split(/\r?\n/).map((line) => clip(line, maxLineLength)) : [];
}
