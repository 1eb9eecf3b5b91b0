import { renameSync, rmSync } from 'node:fs';
import { toFailure } from '#shared/errors.ts';
import { Screen } from '#shared/screen.ts';
import type { CallContext } from '../log/call.ts';
import { CappedFile } from '../log/capped-file.ts';
import { whenReleased } from '../platform/disk.ts';
import type { MaskingStream } from '../platform/secrets.ts';
import type { CommandRecord } from './command-record.ts';
import { Excerpt, excerptBytes } from './excerpt.ts';
import { terminalMasker } from './terminal-masker.ts';

const showEveryMs = 30;
const maxShown = 32_768;

/** A command's output on its three ways, masked on each: raw to disk, raw to the window, and clean to the model. */
export class CommandOutput {
  /** A stage of a pipeline complained that its reader had gone, as Python and Node do in place of dying by SIGPIPE. */
  sawBrokenPipe = false;
  /** It has printed nothing, or only the zeros of `grep -c`. */
  showsNoMatch = true;
  readonly isSource: boolean;
  readonly #context: CallContext;
  readonly #rawMasker: MaskingStream;
  readonly #cleanMasker: MaskingStream;
  readonly #raw: CappedFile;
  readonly #screen = new Screen();
  readonly #unreadPath: string;
  #unread: Excerpt;
  /** The unread clean text, once it is too long for memory. */
  #unreadFile: CappedFile | undefined;
  #failure: unknown;
  #length = 0;
  #unshown = '';
  #timer: NodeJS.Timeout | undefined;
  #ended = false;

  constructor(record: CommandRecord, context: CallContext, isSource = false) {
    this.isSource = isSource;
    this.#context = context;
    this.#unread = this.#newExcerpt();
    this.#rawMasker = terminalMasker(context.secrets);
    this.#cleanMasker = context.secrets.stream();
    this.#raw = new CappedFile(record.output);
    this.#unreadPath = `${record.stem}.unread`;
  }

  get lastLine(): string {
    return this.#screen.lastLine;
  }

  push(raw: string): void {
    if (!this.#ended) this.#accept(this.#rawMasker.push(raw));
  }

  /** Lets go of text that was held back because it might have become a secret. */
  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#accept(this.#rawMasker.end());
    this.#keep(this.#cleanMasker.push(this.#screen.flush()) + this.#cleanMasker.end());
    this.#show();
    this.#raw.close();
  }

  /** The clean text since the last time, in at most `bytes`. What does not fit is saved whole for the call `callId`. */
  take(callId: string, bytes: number): { text: string; full_output?: string } {
    this.#keep(this.#cleanMasker.push(this.#screen.flush()));
    this.#show();
    const limit = Math.min(bytes, this.#unread.maxBytes);
    const cut = this.#unread.bytes > limit;
    if (cut) this.#spill('');
    // What cannot come whole is seldom all wanted, and a program that clears the screen leaves a page of empty lines.
    const text = this.isSource
      ? this.#unread.render(cut ? limit / 2 : limit).trimEnd()
      : this.#unread
          .render(limit)
          .replace(/^\s*\n|(?<=\n\n\n)\s*\n/g, '')
          .trimEnd();
    const file = this.#unreadFile;
    file?.close();
    this.#unread = this.#newExcerpt();
    this.#unreadFile = undefined;
    const artifact = this.#context.folder.artifactPath(`${callId}.txt`);
    if (file) this.#attempt(() => whenReleased(() => renameSync(this.#unreadPath, artifact)));
    const failure = this.#failure ?? file?.failure ?? this.#raw.failure;
    if (failure) return { text: `${text}\n[Not all of the output was saved. ${toFailure(failure).message}]` };
    return cut ? { text, full_output: `artifacts/${callId}.txt` } : { text };
  }

  /** Nobody will read the rest. The raw copy stays. */
  discard(): void {
    if (!this.#unreadFile) return;
    this.#unreadFile.close();
    this.#unreadFile = undefined;
    whenReleased(() => rmSync(this.#unreadPath, { force: true }));
  }

  #newExcerpt(): Excerpt {
    return new Excerpt(this.isSource ? this.#context.resultBytes : excerptBytes);
  }

  #accept(raw: string): void {
    if (!raw) return;
    this.#raw.append(raw);
    this.#length += raw.length;
    this.#unshown += raw;
    if (this.#unshown.length > 1.5 * maxShown) this.#unshown = this.#unshown.slice(-maxShown);
    this.#timer ??= setTimeout(() => this.#show(), showEveryMs);
    this.#keep(this.#cleanMasker.push(this.#screen.write(raw)));
  }

  #show(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#unshown.slice(-maxShown).replace(/^[\uDC00-\uDFFF]/, '');
    this.#unshown = '';
    if (text) this.#context.showOutput({ call_id: this.#context.callId, offset: this.#length - text.length, text });
  }

  #keep(clean: string): void {
    if (!clean) return;
    this.showsNoMatch &&= !/^(?!(.*:)?0$)./m.test(clean);
    this.sawBrokenPipe ||= /Broken pipe|EPIPE/.test(clean);
    if (this.#unread.bytes + Buffer.byteLength(clean) > this.#unread.maxBytes) this.#spill(clean);
    this.#unread.add(clean);
  }

  #spill(clean: string): void {
    if (!this.#unreadFile && !this.#failure) {
      this.#attempt(() => {
        this.#unreadFile = new CappedFile(this.#unreadPath);
        this.#unreadFile.append(this.#unread.start);
      });
    }
    this.#unreadFile?.append(clean);
  }

  /** A full disk must not cost the model the result of a command that has already run. */
  #attempt(save: () => void): void {
    try {
      save();
    } catch (error) {
      this.#failure = error;
    }
  }
}
