import type { Edit, Read, Step, Turn } from './workload.ts';

/** The scripted model. It knows the plan, but acts only on what the request shows, and pays to see the rest. */
export class Script {
  /** Steps that the plan did not have. */
  extraSteps = 0;
  readonly answer: string;
  readonly #queue: Step[];
  #last: Step | undefined;
  #rereads = 0;
  #reliesOn: string | undefined;

  constructor({ steps, answer, reliesOn }: Turn) {
    this.#reliesOn = reliesOn;
    this.#queue = [...steps];
    this.answer = answer;
  }

  /** The kind of step that a router would select, knowing only which files the generator holds. */
  route(openFiles: string[]): Step | undefined {
    const [step] = this.#queue;
    if (step?.kind !== 'edit' || openFiles.includes(step.path)) return step;
    if (this.#last && 'path' in this.#last && this.#last.path === step.path) return step;
    this.#insert(0, step.reread);
    return step.reread;
  }

  /** The next step, or none when it is time to answer. When `routed`, its kind has been selected already. */
  next(request: Buffer, routed: boolean): Step | undefined {
    const last = this.#last;
    // One step stands for however an agent would get a lost decision back.
    if (this.#reliesOn && !request.includes(this.#reliesOn)) {
      this.#insert(routed ? 1 : 0, { kind: 'command', command: `echo ${this.#reliesOn}` });
    }
    this.#reliesOn = undefined;
    if (last?.kind === 'command' && last.failures?.some((line) => !request.includes(line)) && this.#queue.length > 0) {
      const command = `grep FAIL fixtures/run-${last.command.split(' ').at(-1)}.txt`;
      this.#insert(routed ? 1 : 0, { kind: 'command', command });
    }
    const [step] = this.#queue;
    if (step?.kind === 'edit' && !request.includes(step.before)) {
      this.#insert(0, this.#reread(step));
      // Told to edit text that it cannot see, a model can only guess.
      if (routed) this.#insert(0, { ...step, before: 'const guess = 0;' });
    } else if (step?.kind === 'edit') this.#rereads = 0;
    this.#last = this.#queue.shift();
    return this.#last;
  }

  /** The same read again; or, where that was the last step and did not show the line, the lines around it. */
  #reread({ reread, path, line }: Edit): Read {
    if (++this.#rereads > 2) throw new Error(`Line ${line} of ${path} was read twice more and is still not shown`);
    if (this.#rereads === 1 && this.#last !== reread) return reread;
    return { kind: 'read', path, lines: [Math.max(1, line - 40), line + 40] };
  }

  #insert(index: number, step: Step) {
    this.#queue.splice(index, 0, step);
    this.extraSteps++;
  }
}
