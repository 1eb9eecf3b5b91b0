import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { hasCode } from '#shared/errors.ts';
import { endChild, launch } from '../platform/processes/launch.ts';
import { isSame } from '../platform/processes/process-table.ts';
import { endTree, findTree } from '../platform/processes/process-tree.ts';
import type { Launch } from './entry.ts';

type Program = Extract<Launch, { transport: 'stdio' }>;

const maxMessageLength = 64_000_000;
/** How long a server has to leave by itself once its input has ended, and its last output to arrive. */
const graceMs = 250;

/**
 * The SDK's own transport signals only its direct child, which under `npx` is a wrapper. It also keeps the exit code to
 * itself, and gives up on a message above 10 MB.
 */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** How the program ended, or why it could not start. */
  ending?: string;

  readonly #program: Program;
  readonly #onStderr: (piece: string) => void;
  #child?: ChildProcess;
  #closed?: Promise<void>;
  #partialLine = '';

  constructor(program: Program, onStderr: (piece: string) => void) {
    this.#program = program;
    this.#onStderr = onStderr;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd = process.cwd() } = this.#program;
    const child = launch(command, args, { env, cwd });
    this.#child = child;
    child.stdout?.setEncoding('utf8').on('data', (piece) => this.#receive(piece));
    child.stderr?.setEncoding('utf8').on('data', this.#onStderr);
    child.stdin?.on('error', () => void this.close());
    child.on('error', (error) => {
      const hint = /\s/.test(command) ? 'Put its arguments in "args"' : 'Install it, or give its full path';
      this.ending = hasCode(error, 'ENOENT')
        ? `The program "${command}" was not found. ${hint}.`
        : `The program "${command}" could not be started (${error.message}).`;
      void this.close();
    });
    child.on('exit', (code, signal) => {
      this.ending ??= signal ? `The server was ended by ${signal}.` : `The server exited with code ${code}.`;
      void this.close();
    });
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.#closed) this.#child?.stdin?.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closed ??= this.#end().finally(() => this.onclose?.());
    return this.#closed;
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (!child?.pid) return;
    // Looked up first, because a descendant in another session cannot be traced once its parent has left.
    const tree = await findTree((row) => row.pid === child.pid && row.parent === process.pid);
    child.stdin?.end();
    const grace = new AbortController();
    await Promise.race([new Promise((resolve) => child.once('close', resolve)), delay(graceMs, undefined, grace)]);
    grace.abort();
    await Promise.all([endChild(child), endTree((row) => tree.some((known) => isSame(known, row)))]);
  }

  #receive(piece: string): void {
    const lines = piece.split('\n');
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() ?? '';
    for (const line of lines.filter((text) => text.trim())) {
      const message = parseMessage(line);
      if (message) this.onmessage?.(message);
      // Servers print banners and logs here by mistake, and those may explain a failure.
      else this.#onStderr(`${line}\n`);
    }
    if (this.#partialLine.length > maxMessageLength) {
      this.ending ??= 'The server sent a message of more than 64 MB.';
      this.#partialLine = '';
      this.#child?.stdout?.destroy();
      void this.close();
    }
  }
}

function parseMessage(line: string): JSONRPCMessage | undefined {
  try {
    return deserializeMessage(line);
  } catch (error) {
    if (error instanceof SyntaxError || (error instanceof Error && error.name === 'ZodError')) return undefined;
    throw error;
  }
}
