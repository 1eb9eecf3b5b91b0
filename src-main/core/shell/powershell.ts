import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { IPty } from 'node-pty';
import { ToolError } from '#shared/errors.ts';
import { screenColumns, screenRows } from '#shared/screen.ts';
import { privateFile } from '../platform/disk.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { endProcessTree } from '../platform/processes/process-tree.ts';
import { findProgram } from '../platform/processes/programs.ts';
import { ownerVariable, ownProcess } from '../platform/processes/watchdog.ts';
import {
  type Ending,
  type Execution,
  type Interpreter,
  type Launch,
  type ShellChanges,
  unattended,
} from './interpreter.ts';
import driver from './powershell-driver.ps1?raw';
import guardedGit from './powershell-git.ps1?raw';
import { readsVariable } from './redefined.ts';

interface Report {
  code: number;
  cwd: string;
  environment: Environment;
  /** Functions and aliases, with their definitions. */
  defined: Record<string, string>;
}

const windows = process.platform === 'win32';

export function powerShellEdition(env: NodeJS.ProcessEnv): { program: string; name: string } {
  const program = findProgram(windows ? 'pwsh.exe' : 'pwsh', env.PATH ?? env.Path ?? '');
  if (program) return { program, name: 'PowerShell 7 (pwsh; not bash)' };
  return { program: 'powershell.exe', name: 'Windows PowerShell 5.1 (not bash; no && or ||)' };
}

/** PowerShell on one console. A background job is a second PowerShell, with the same directory and environment. */
export class PowerShellInterpreter implements Interpreter {
  alive = true;
  #state: Report;
  #pristine: Report;
  readonly #terminal: IPty;
  readonly #exited: Promise<number>;
  #pipe: Socket | undefined;
  #onReport: ((report: Report) => void) | undefined;

  static async start(cwd: string, environment: Environment): Promise<PowerShellInterpreter> {
    const { spawn } = await import('node-pty');
    const name = `belay-${randomBytes(16).toString('hex')}`;
    const server = createServer().listen(windows ? `\\\\.\\pipe\\${name}` : join(tmpdir(), name));
    // Git brings its own `cat` and `false`; other programs would not find them.
    const { GIT_PAGER, GIT_EDITOR, GIT_SEQUENCE_EDITOR, GIT_MERGE_AUTOEDIT, AI_AGENT } = unattended;
    const quiet = { GIT_PAGER, GIT_EDITOR, GIT_SEQUENCE_EDITOR, GIT_MERGE_AUTOEDIT, AI_AGENT };
    const pipe = windows ? name : join(tmpdir(), name);
    const env = {
      ...environment,
      ...quiet,
      [ownerVariable]: '1',
      PYTHONUTF8: '1',
      BELAY_PIPE: pipe,
      BELAY_DRIVER: driver,
    };
    const args = [
      '-NoLogo',
      '-NoProfile',
      '-ExecutionPolicy',
      'RemoteSigned',
      '-Command',
      'Invoke-Expression $env:BELAY_DRIVER',
    ];
    try {
      const terminal = spawn(powerShellEdition(environment).program, args, {
        cwd,
        env,
        cols: screenColumns,
        rows: screenRows,
      });
      const shell = new PowerShellInterpreter(terminal, { code: 0, cwd, environment, defined: {} });
      server.once('connection', (socket) => shell.#connect(socket));
      const first = await Promise.race([shell.#nextReport(), shell.#exited]);
      if (typeof first === 'number') throw new ToolError(`PowerShell could not start in ${cwd} (exit code ${first}).`);
      shell.#pristine = first;
      return shell;
    } finally {
      server.close();
    }
  }

  private constructor(terminal: IPty, state: Report) {
    this.#terminal = terminal;
    this.#state = this.#pristine = state;
    const release = ownProcess(terminal.pid);
    // A console that asks where the cursor is waits for the answer.
    terminal.onData((text) => text.includes('\x1b[6n') && terminal.write('\x1b[1;1R'));
    this.#exited = new Promise((resolve) => {
      terminal.onExit(({ exitCode, signal }) => {
        this.alive = false;
        this.#pipe?.destroy();
        release();
        resolve(signal ? 128 + signal : exitCode);
      });
    });
  }

  get cwd(): string {
    return this.#state.cwd;
  }

  async run(launch: Launch): Promise<Execution> {
    if (launch.background) {
      const shell = await PowerShellInterpreter.start(this.cwd, this.#state.environment);
      const job = await shell.run({ ...launch, background: false });
      return { ...job, ended: job.ended.finally(() => shell.close()) };
    }
    const { text, record, unprompted, onOutput } = launch;
    const script = `${record.stem}.ps1`;
    const guarded = `${guardedGit}\ntry {\n${text}\nif (-not $?) { $global:LASTEXITCODE = [Math]::Max(1, $LASTEXITCODE) }\n} finally { Remove-Item function:git }`;
    writeFileSync(script, unprompted ? guarded : text, privateFile);
    writeFileSync(record.state, '', privateFile);
    // A title is passed on by the console, in order with the text around it, and is never drawn or wrapped.
    const token = randomBytes(16).toString('hex');
    let seen = '';
    let listener: { dispose(): void } | undefined;
    const fenced = new Promise<void>((resolve) => {
      listener = this.#terminal.onData((raw) => {
        onOutput(raw);
        seen = seen.slice(-token.length) + raw;
        if (seen.includes(token)) resolve();
      });
    });
    const reported = Promise.all([this.#nextReport(), fenced]);
    this.#pipe?.write(
      `${JSON.stringify({ script, state: record.state, tag: record.tag, fence: `\x1b]0;${token}\x07` })}\n`,
    );
    const ended = Promise.race<Ending>([
      reported.then(([{ code }]) => ({ exitCode: code })),
      this.#exited.then((exitCode) => ({ exitCode, shellLost: true })),
    ]).finally(() => listener?.dispose());
    return {
      ended,
      write: (keys) => this.#terminal.write(keys),
      readsKeyboard: async () => false,
      stop: () => this.close(),
    };
  }

  async changes(): Promise<ShellChanges> {
    const changed = (part: 'environment' | 'defined'): string[] => {
      const [before, now] = [this.#pristine[part], this.#state[part]];
      const keys = Object.keys({ ...before, ...now }).filter((key) => before[key] !== now[key]);
      return keys.map((key) => key.toLowerCase());
    };
    const variables = changed('environment');
    const changesAll = variables.some((name) => ['path', 'pathext', 'psmodulepath'].includes(name));
    // An alias such as `ls` changes its meaning with the command that it stands for.
    const meanings = (name: string): string[] => [name, this.#state.defined[name.toLowerCase()] ?? name];
    const redefines = (name: string): boolean =>
      changesAll ||
      meanings(name).some((meaning) => changed('defined').includes(meaning.toLowerCase())) ||
      variables.some((variable) => readsVariable(name, variable));
    return { variables: variables.filter((name) => name !== 'belay_command'), redefines };
  }

  async close(): Promise<void> {
    if (this.alive) await endProcessTree(this.#terminal.pid);
    await this.#exited;
  }

  #connect(socket: Socket): void {
    this.#pipe = socket;
    // The pipe breaks only when the shell ends, which its exit reports.
    createInterface({ input: socket })
      .on('error', () => socket.destroy())
      .on('line', (line) => {
        this.#state = JSON.parse(line);
        this.#onReport?.(this.#state);
      });
  }

  #nextReport(): Promise<Report> {
    return new Promise((resolve) => (this.#onReport = resolve));
  }
}
