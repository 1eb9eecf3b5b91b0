import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ToolError } from '#shared/errors.ts';
import { plainText, screenColumns, screenRows } from '#shared/screen.ts';
import { guardSettings } from '../git/run-git.ts';
import { privateFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { launchOnTerminal, type TerminalChild } from '../platform/processes/launch-on-terminal.ts';
import { findTree } from '../platform/processes/process-tree.ts';
import { findProgram, windowsProgram } from '../platform/processes/programs.ts';
import { type Ending, type Execution, type InterpreterOptions, type Launch, unattended } from './interpreter.ts';
import driver from './powershell-driver.ps1?raw';
import guardedGit from './powershell-git.ps1?raw';
import state from './powershell-state.ps1?raw';

export interface Description {
  cwd: string;
  environment: Environment;
  /** Functions and aliases, with their definitions. */
  defined: Record<string, string>;
}

export interface Saved {
  /** It brings the variables, functions, aliases and modules back. */
  script: string;
  /** False when the shell also holds what no script can bring back, such as an object or a job of PowerShell's own. */
  isWhole: boolean;
}

interface Reply extends Description {
  code?: number;
  saved?: Saved;
}

const isWindows = process.platform === 'win32';
const gitSettings = `$__belayGitSettings = ${guardSettings.map((setting) => `'${setting}'`).join(', ')}`;
// The script travels in the environment, so that a list of processes does not show its words.
const args = '-NoLogo -NoProfile -ExecutionPolicy RemoteSigned -Command'
  .split(' ')
  .concat('Invoke-Expression $env:BELAY_DRIVER');
// Git brings its own `cat` and `false`. Other programs would not find them.
const quiet = Object.fromEntries(Object.entries(unattended).filter(([name]) => /^(GIT_|AI_|BELAY_)/.test(name)));

export function powerShellEdition({ PATH = '' }: NodeJS.ProcessEnv): { program: string; name: string } {
  const program = findProgram(isWindows ? 'pwsh.exe' : 'pwsh', PATH);
  if (program) return { program, name: 'PowerShell 7 (pwsh; not bash)' };
  return { program: windowsProgram('powershell.exe'), name: 'Windows PowerShell 5.1 (not bash; no && or ||)' };
}

/** The process of powershell-driver.ps1, with its console and the pipe to it. It takes one request at a time. */
export class PowerShellProcess {
  /** As it was before any command, and as it was at the last reply. */
  pristine!: Description;
  now!: Description;
  #child!: TerminalChild;
  #pipe: Socket | undefined;
  #onReply: ((reply: Reply) => void) | undefined;
  #onOutput: ((raw: string) => void) | undefined;

  static async start({ root, environment }: InterpreterOptions): Promise<PowerShellProcess> {
    const shell = new PowerShellProcess();
    const name = `belay-${randomBytes(16).toString('hex')}`;
    const pipe = isWindows ? name : join(tmpdir(), name);
    const server = createServer((socket) => shell.#connect(socket)).listen(isWindows ? `\\\\.\\pipe\\${name}` : pipe);
    const scripts = [gitSettings, state, guardedGit, driver].join('\n');
    let complaint = '';
    shell.#onOutput = (raw) => (complaint += raw);
    try {
      const greeting = new Promise<Reply>((resolve) => (shell.#onReply = resolve));
      shell.#child = await launchOnTerminal(powerShellEdition(environment).program, args, {
        cwd: root,
        env: { ...environment, ...quiet, PYTHONUTF8: '1', BELAY_PIPE: pipe, BELAY_DRIVER: scripts },
        columns: screenColumns,
        rows: screenRows,
        onOutput: (raw) => shell.#receive(raw),
      });
      void shell.#child.exited.then(() => shell.#pipe?.destroy());
      const first = await Promise.race([greeting, shell.#child.exited]);
      if (typeof first === 'number') {
        throw new ToolError(
          `PowerShell could not start in ${root} (exit code ${first}). ${plainText(complaint)}`.trim(),
        );
      }
      shell.pristine = first;
      return shell;
    } finally {
      shell.#onOutput = undefined;
      server.close();
    }
  }

  get pid(): number {
    return this.#child.pid;
  }

  get alive(): boolean {
    return this.#child.alive;
  }

  run({ text, record, unprompted, onOutput }: Launch): Execution {
    writeFileSync(record.state, '', privateFile);
    // A title is passed on by the console, in order with the text around it, and is never drawn or wrapped.
    const token = randomBytes(16).toString('hex');
    const fenced = new Promise<void>((resolve) => {
      let seen = '';
      this.#onOutput = (raw) => {
        onOutput(raw);
        seen = seen.slice(-token.length) + raw;
        if (seen.includes(token)) resolve();
      };
    });
    const fence = `\x1b]0;${token}\x07`;
    const reply = this.#ask({ kind: 'run', text, unprompted, record: record.state, tag: record.tag, fence });
    const lost = this.#child.exited.then((exitCode): Ending => ({ exitCode, shellLost: true }));
    const done = reply.then((answer) =>
      answer ? fenced.then((): Ending => ({ exitCode: answer.code ?? null })) : lost,
    );
    return {
      ended: Promise.race([done, lost]).finally(() => (this.#onOutput = undefined)),
      write: (keys) => this.#child.write(keys),
      readsKeyboard: async () => false,
      stop: () => this.close(),
    };
  }

  /** Undefined if the shell has ended. */
  async save(): Promise<Saved | undefined> {
    return (await this.#ask({ kind: 'save' }))?.saved;
  }

  async restore(cwd: string, text = ''): Promise<void> {
    await this.#ask({ kind: 'restore', cwd, text });
  }

  /** Whether a program that a command started, as with `Start-Process`, is still running. */
  async hasChildren(): Promise<boolean> {
    return (await findTree(({ parent }) => parent === this.#child.pid)).length > 0;
  }

  async close(): Promise<void> {
    await this.#child.end();
    await this.#child.exited;
  }

  #ask(request: object): Promise<Reply | undefined> {
    const reply = new Promise<Reply>((resolve) => (this.#onReply = resolve));
    this.#pipe?.write(`${JSON.stringify(request)}\n`);
    return Promise.race([reply, this.#child.exited.then(() => undefined)]);
  }

  #receive(raw: string): void {
    // A console that asks where the cursor is waits for the answer.
    if (raw.includes('\x1b[6n')) setImmediate(() => this.#child.write('\x1b[1;1R'));
    this.#onOutput?.(raw);
  }

  #connect(socket: Socket): void {
    this.#pipe = socket;
    // The pipe breaks only when the shell ends, which its exit reports.
    createInterface({ input: socket })
      .on('error', () => socket.destroy())
      .on('line', (line) => {
        const reply: Reply = JSON.parse(line);
        this.now = reply;
        this.#onReply?.(reply);
      });
  }
}
