import type { CommandRecord } from './command-record.ts';

export interface Launch {
  text: string;
  record: CommandRecord;
  background: boolean;
  /** Git must not start the helpers that a repository's config names. */
  unprompted: boolean;
  onOutput(raw: string): void;
}

export interface Ending {
  /** Null when the shell did not get far enough to tell. */
  exitCode: number | null;
  pipelines?: number[][];
  /** The shell ended with the command, and its variables with it. */
  shellLost?: boolean;
  /** The command left processes behind. `silent` resolves once none of them can print any more. */
  leftovers?: { alive(): boolean; silent: Promise<void> };
}

export interface Execution {
  /** It never rejects. All of the command's own output has arrived by then. */
  ended: Promise<Ending>;
  /** Types keys, as on a terminal. */
  write(keys: string): void;
  /** Whether the system shows it waiting for the keyboard. `prompted`: its output stops in the middle of a line. */
  readsKeyboard(prompted: boolean): boolean;
  /** Ends everything that the command started, even after `ended`. */
  stop(): Promise<void>;
}

/** A lasting shell process of one dialect. It takes one request at a time. */
export interface Interpreter {
  readonly cwd: string;
  readonly alive: boolean;
  /** Resolves once the command has started. If it rejects, nothing ran. */
  run(launch: Launch): Promise<Execution>;
  redefined(names: string[]): Promise<string[]>;
  close(): Promise<void>;
}

/** Nobody is there to page through output or to use an editor, and an editor that "succeeds" would accept its default text. */
export const unattended = {
  TERM: 'xterm-256color',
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
