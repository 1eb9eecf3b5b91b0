import type { Pause, ReplyExtras } from '#shared/events/index.ts';
import type { Limits } from '#shared/settings.ts';
import type { ChangeRecorder } from '../changes/recorder.ts';
import type { Context } from '../context/context.ts';
import type { Session } from '../log/session.ts';
import type { Generator } from '../models/model.ts';
import type { Policy } from '../policy/judge.ts';
import type { SecretFiles } from '../policy/secret-files.ts';
import type { Memory } from '../recall/memory.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Shell } from '../shell/shell.ts';
import type { Command } from '../skills/commands.ts';
import type { Network } from '../tools/fetch.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { Progress } from './progress.ts';

/** A session that is open for writing, with the folds that follow its log. */
export interface OpenSession {
  session: Session;
  context: Context;
  progress: Progress;
  memory: Memory;
}

/** All that one run works with. */
export interface Run extends OpenSession {
  /** In an exploration: the run that waits for its answer. */
  parent: Run | undefined;
  generator: Generator;
  strategy: Strategy;
  /** The user has changed something that is settled when a run begins, such as the model. */
  isOutdated(): boolean;
  toolbox: Toolbox;
  changes: ChangeRecorder;
  secretFiles: SecretFiles;
  sandbox: Sandbox;
  network: Network;
  /** Read at each call, so that a changed mode or a revoked rule holds at once. */
  policy(): Policy;
  /** Stops the jobs that have a right which the policy no longer gives. */
  enforceRights(): Promise<void>;
  /** Records the instructions and the tools, if they have changed. */
  updateSetup(): void;
  commands(): Command[];
  describeMcpServers(): string;
  limits: Limits;
  /** Nobody will answer an approval or a question. */
  unattended: boolean;
  checkCommand: string | undefined;
  newShell(): Shell;
  signal: AbortSignal;
  /** A prompt is on its way, so there is time for other work. */
  whileWaiting(): void;
}

/** How the next step is decided. */
export interface Strategy {
  /** Logs the next calls as pending, or returns how the request ends. */
  decide(run: Run): Promise<Ending | undefined>;
  /** Takes the user's pick, in answer to `pause`, as the next step. */
  follow?(run: Run, choice: string, pause: Pause | undefined): void;
}

/** How a request ends: with an answer, or with a pause that needs the user. */
export interface Ending {
  text: string;
  pause?: Pause;
  extras?: ReplyExtras;
}
