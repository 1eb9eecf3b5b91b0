import type { Command } from './command.ts';
import type { Place } from './place.ts';

/** All that the shell knows of a sandbox. */
export interface Confinement {
  /** Whether commands are confined just now. */
  isOn(): Promise<boolean>;
  /** Where the command is to run: undefined for the machine itself. `folder` is the one that the shell starts in. */
  placeFor(command: { callId: string; text: string; folder: string }): Promise<Place | undefined>;
  /** Whether a running command has a folder that the user has taken away since it began. */
  overreaches(command: Command): boolean;
  /** Waits while the user is being asked on the command's behalf. Returns whether they were. */
  whileAsking(command: Command, signal: AbortSignal): Promise<boolean>;
  /** What to tell the model beside a confined command's output: what was blocked, and how to ask. */
  explain(command: Command, output: string, cwd: string): Promise<string[]>;
  /** The command's last process has ended, or it never started. `isAwaited`: a call is about to report that. */
  finished(callId: string, isAwaited: boolean): void;
}
