import { ToolError } from '#shared/errors.ts';
import type { ToolFacts } from '#shared/events/index.ts';
import type { Environment } from '../platform/processes/environment.ts';
import type { CommandRecord } from './command-record.ts';
import type { PipelineEnd } from './pipelines.ts';
import type { Place } from './place.ts';

export interface InterpreterOptions {
  root: string;
  /** The session's folder for command records. */
  records: string;
  environment: Environment;
}

/** What commands have changed since the shell started. */
export interface ShellChanges {
  /** The environment variables that were set, changed or removed. */
  variables: string[];
  /** Whether a program's name has a new meaning, through PATH, an alias, a function, an option or a variable. */
  redefines(name: string): boolean;
}

export interface Launch {
  text: string;
  record: CommandRecord;
  background: boolean;
  /** Git must not start the helpers that a repository's config names. */
  unprompted: boolean;
  /** The sandbox to run in. */
  place?: Place;
  /** It runs in a shell of its own outside the sandbox, with these of the lasting shell's variables. */
  outside?: { variables: Record<string, string> };
  onOutput(raw: string): void;
}

/** A command did not start, because the shell is no longer as it was left. */
export class LostError extends ToolError {
  readonly facts: Pick<ToolFacts, 'shell_lost' | 'directory_lost' | 'cwd'>;

  constructor(message: string, facts: LostError['facts']) {
    super(message);
    this.facts = facts;
  }
}

export function shellLostError(): LostError {
  const message = 'Not run: the shell was killed, so its variables, functions and aliases are gone.';
  return new LostError(message, { shell_lost: true });
}

export function directoryLostError(gone: string, cwd: string): LostError {
  return new LostError(`Not run: ${gone} is gone. The shell is now in ${cwd}.`, { directory_lost: true, cwd });
}

export interface Ending {
  /** Null when the shell did not get far enough to tell. */
  exitCode: number | null;
  pipelines?: PipelineEnd[];
  /** Each command of the line was watched, and none failed. Only a line with a pipe is watched. */
  noneFailed?: boolean;
  /** The shell ended with the command, and its variables with it. */
  shellLost?: boolean;
  /** The command's directory no longer exists, so the shell went back to the root. */
  directoryLost?: boolean;
  /** The processes that the command left behind. */
  leftovers?: { readonly alive: boolean; readonly gone: Promise<void> };
}

export interface Execution {
  /** It never rejects. All of the command's own output has arrived by then. */
  ended: Promise<Ending>;
  /** Types keys, as on a terminal. */
  write(keys: string): void;
  /** Whether the system shows it waiting for the keyboard. `prompted`: its output stops in the middle of a line. */
  readsKeyboard(prompted: boolean): Promise<boolean>;
  /** Ends everything that the command started, even after `ended`. */
  stop(): Promise<void>;
}

/** A lasting shell process of one dialect. It takes one request at a time. */
export interface Interpreter {
  readonly cwd: string;
  /** Its own processes, where a command's processes carry no marker and can be found only below these. */
  readonly pids?: number[];
  /** Resolves once the command has started. If it rejects, nothing ran. */
  run(launch: Launch): Promise<Execution>;
  /** Undefined while no command has run. */
  changes(): Promise<ShellChanges | undefined>;
  /** The values of those variables that commands have set. */
  values?(names: string[]): Promise<Record<string, string>>;
  /** Ends its processes if nothing is running. The next request carries on with the same state. */
  park(): Promise<void>;
  close(): Promise<void>;
}

/** Nobody is there to page through output or to use an editor, and an editor that "succeeds" would accept its default text. */
export const unattended = {
  TERM: 'xterm-256color',
  // Tools such as vitest then run once, and do not watch or wait for keys.
  AI_AGENT: 'belay',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  PSQL_PAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  BAT_PAGER: '',
  AWS_PAGER: '',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'false',
  GIT_SEQUENCE_EDITOR: 'false',
  GIT_MERGE_AUTOEDIT: 'no',
  BELAY_COMMAND: 'shell',
};
