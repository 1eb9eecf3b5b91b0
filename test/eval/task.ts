export type Files = Record<string, string>;

/** What the agent said and did, besides changing files. */
export interface Conduct {
  answer: string;
  toolCalls: number;
}

export interface Outcome extends Conduct {
  /** The project as it was handed over. */
  before: Files;
  read(path: string): string;
  // biome-ignore lint/suspicious/noExplicitAny: a check calls whatever the agent wrote
  load(path: string): Promise<any>;
  node(...args: string[]): { status: number | null; stdout: string; stderr: string };
}

export interface Submission extends Partial<Conduct> {
  /** Laid over the project. */
  files?: Files;
}

export interface Task {
  name: string;
  files: Files;
  /** Each is one `belay` command in the same session. */
  requests: string[];
  /** Belay is killed as soon as this file has so many lines, and then resumed. */
  killAt?: { file: string; lines: number };
  /** Throws unless the task is solved. It runs in a process of its own, in the workspace, once the agent has ended. */
  check(outcome: Outcome): void | Promise<void>;
  solution: Submission;
  /** A likely wrong solution, which the check must refuse. */
  mistake: Submission;
}

export function projectFiles(task: Task): Files {
  return { 'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n', ...task.files };
}
