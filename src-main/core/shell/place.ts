import type { ChildProcess } from 'node:child_process';

/** A program, such as bubblewrap, that bash is started in. It has to pass its descriptors on. */
export interface Wrapper {
  words: string[];
  variables?: Record<string, string>;
  /** Descriptors of its own, from 23 to 29. Each is a socket to Belay. */
  sockets?: number[];
  /** Resolves when commands can run in it. */
  attach?(child: ChildProcess): Promise<void>;
}

/** Where a command runs. What a sandbox allows is fixed at its start, so each place has a bash of its own. */
export interface Place {
  /** The same for places that allow the same. */
  key: string;
  /** How its environment differs from the user's. An undefined value removes the variable. */
  variables: Record<string, string | undefined>;
  wrap(): Promise<Wrapper>;
}
