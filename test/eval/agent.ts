import type { Data } from '#shared/events/index.ts';

export type Mode = 'routed' | 'direct' | 'pi';
export type Limits = Record<'steps' | 'tokens' | 'usd' | 'minutes', number>;

/** How one request ended. */
export interface Result {
  completed: boolean;
  /** The answer, or why there is none. */
  summary: string;
  /** The model service failed, which says nothing about the agent. */
  serviceFailed: boolean;
}

/** What one line of an agent's output adds to the attempt. */
export interface Progress {
  step?: boolean;
  toolCall?: boolean;
  fallback?: boolean;
  usage?: Data<'usage'>;
  result?: Result;
}

/** One conversation. Each request is a run of Node that prints an event as JSON on each line. */
export interface Session {
  env: Record<string, string>;
  /** Node's arguments for a request, or null if the agent has no such command. */
  request(text: string): string[] | null;
  /** Node's arguments for going on after a kill. */
  resume(): string[];
  read(line: string): Progress | Promise<Progress>;
  /** Copies the transcript into the folder of `--out`. */
  keep(out: string): void;
}

export interface Agent {
  mode: Mode;
  /** `home` is an empty folder, which stands for the user's. */
  open(home: string, limits: Limits): Session;
}
