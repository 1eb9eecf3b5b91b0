import type { Socket } from 'node:net';
import type { IPty } from 'node-pty';
import type { Environment } from './environment.ts';
import { endProcessTree } from './process-tree.ts';
import { ownerVariable, ownProcess } from './watchdog.ts';

export interface TerminalLaunch {
  cwd: string;
  env: Environment;
  columns: number;
  rows: number;
  /** What detaches itself from the child on purpose, such as tmux, outlives Belay. */
  sparesDaemons?: boolean;
  onOutput(text: string): void;
}

export interface TerminalChild extends Pick<IPty, 'pid' | 'write' | 'resize' | 'pause' | 'resume'> {
  readonly alive: boolean;
  /** The exit code, or 128 and the signal's number. */
  exited: Promise<number>;
  /** Ends it with all that it started. */
  end(): Promise<void>;
}

/** What node-pty does not declare of a terminal on Windows. Its version is pinned. */
interface WindowsPty extends IPty {
  once(event: 'ready_datapipe', listener: () => void): void;
  _agent: { inSocket: Socket; _conoutSocketWorker: { dispose(): void } };
}

/** Like `launch`, on a new terminal of the child's own, which is the only kind that Windows has. `program` is a full path. */
export async function launchOnTerminal(
  program: string,
  args: string[],
  options: TerminalLaunch,
): Promise<TerminalChild> {
  const { cwd, env, columns, rows, sparesDaemons, onOutput } = options;
  const { spawn } = await import('node-pty');
  const pty = spawn(program, args, {
    cwd,
    env: sparesDaemons ? env : { ...env, [ownerVariable]: '1' },
    cols: columns,
    rows,
  });
  pty.onData(onOutput);
  let alive = true;
  const exited = new Promise<number>((resolve) => {
    pty.onExit(({ exitCode, signal }) => {
      alive = false;
      resolve(signal ? 128 + signal : exitCode);
    });
  });
  if (process.platform === 'win32') await connected(pty as WindowsPty, exited);
  if (alive) void exited.then(ownProcess(pty.pid));
  return {
    pid: pty.pid,
    get alive(): boolean {
      return alive;
    },
    exited,
    write: (keys) => alive && pty.write(keys),
    resize: (...size) => alive && pty.resize(...size),
    pause: () => pty.pause(),
    resume: () => pty.resume(),
    async end(): Promise<void> {
      if (!alive) return;
      const ended = endProcessTree(pty.pid);
      // An interactive shell ignores SIGTERM. On a hang-up it saves its history and leaves.
      // On Windows the tree's end is enough, and node-pty's kill would need a Node child that the packaged app forbids.
      if (process.platform !== 'win32') pty.kill();
      pty.resume();
      await ended;
    },
  };
}

/**
 * On Windows the child starts, and gets its id, only once its console is connected. When it ends, node-pty leaves a thread
 * and a pipe behind, which would keep Belay from exiting (microsoft/node-pty#887 and #965).
 */
async function connected(pty: WindowsPty, exited: Promise<number>): Promise<void> {
  const { inSocket, _conoutSocketWorker: thread } = pty._agent;
  // The pipe breaks only when the console ends, which the exit reports.
  inSocket.on('error', () => inSocket.destroy());
  void exited.then(() => {
    inSocket.destroy();
    thread.dispose();
  });
  await Promise.race([new Promise<void>((resolve) => pty.once('ready_datapipe', resolve)), exited]);
}
