import { BelayError } from '#shared/errors.ts';
import type { Data, SessionEvent } from '#shared/events/index.ts';

export interface Budgets {
  model: number;
  router: number;
}

const defaultBudgets: Budgets = { model: 96_000, router: 24_000 };
const minModelBudget = 12_000;
const assumedWindowTokens = 128_000;
const rereadsThatShowThrashing = 3;

export function budgetsFrom(env: NodeJS.ProcessEnv): Budgets {
  const read = (name: string, fallback: number, most: number): number => {
    const value = Number(env[name] || fallback);
    if (Number.isInteger(value) && value > 0 && value <= most) return value;
    throw new BelayError('BadConfig', `${name} is "${env[name]}", and must be a number of bytes up to ${most}.`);
  };
  return {
    model: read('DS_CONTEXT_BYTES', defaultBudgets.model, 4_000_000),
    router: read('JEV_CONTEXT_BYTES', defaultBudgets.router, 28_000),
  };
}

/** The budgets in force, and what the log says about whether the generator's should change. */
export class Budget {
  current: Data<'budget'> | undefined;
  #grownTo = 0;
  /** Learnt from the provider's overflow error. It holds for one model. */
  #cappedAt = Number.POSITIVE_INFINITY;
  #model = '';
  #bytesPerToken = 4;
  #lastRequestBytes = 0;
  #dropped: string[] = [];
  #rereads = 0;
  #watchingReads = false;

  get model(): number {
    return this.current?.model ?? defaultBudgets.model;
  }

  get router(): number {
    return this.current?.router ?? defaultBudgets.router;
  }

  /** The first thing that the model did after a compaction was to read again what it dropped. */
  get thrashing(): boolean {
    return this.#rereads >= rereadsThatShowThrashing;
  }

  apply(event: SessionEvent): void {
    switch (event.kind) {
      case 'budget':
        this.current = event.data;
        this.#rereads = 0;
        this.#dropped = [];
        if (event.data.reason === 'grown') this.#grownTo = event.data.model;
        if (event.data.reason === 'window') this.#cappedAt = event.data.model;
        break;
      case 'run_started':
        if (event.data.model !== this.#model) this.#cappedAt = Number.POSITIVE_INFINITY;
        this.#model = event.data.model;
        break;
      case 'model_started':
        this.#lastRequestBytes = event.data.question ? 0 : (event.data.bytes ?? 0);
        break;
      case 'usage': {
        const ratio = this.#lastRequestBytes / (event.data.tokens?.input ?? 0);
        // Outside this range the server's count is not of the whole prompt.
        if (ratio >= 0.8 && ratio <= 8) this.#bytesPerToken = ratio;
        break;
      }
      case 'compaction': {
        const files = event.data.dropped?.files ?? [];
        this.#dropped = [...this.#dropped, ...files].slice(-Math.max(8, files.length));
        this.#watchingReads = true;
        break;
      }
      case 'tool_finished':
        if (!event.data.read || !this.#watchingReads) break;
        this.#watchingReads = this.#dropped.includes(event.data.read.path);
        this.#rereads = this.#watchingReads ? this.#rereads + 1 : 0;
        break;
    }
  }

  /** What a run starts with: the configured size, or what the session grew to, within the model's window. */
  startingAt(configured: number, windowTokens: number | undefined): number {
    return Math.min(Math.max(configured, this.#grownTo), this.#cappedAt, this.#shareOf(windowTokens, 0.75));
  }

  /** Twice the budget, up to half the model's window. */
  doubled(windowTokens = assumedWindowTokens): number {
    return Math.min(this.model * 2, this.#cappedAt, this.#shareOf(windowTokens, 0.5));
  }

  /** The budget after the provider refused a request of `bytes` as too long. */
  afterOverflow(bytes: number, windowTokens: number | undefined): number {
    const guess = Math.max(minModelBudget * 2, Math.floor(bytes * 0.8));
    return Math.min(this.model, guess, this.#shareOf(windowTokens, 0.75));
  }

  #shareOf(windowTokens: number | undefined, share: number): number {
    if (!windowTokens) return Number.POSITIVE_INFINITY;
    return Math.max(minModelBudget, Math.floor(windowTokens * this.#bytesPerToken * share));
  }
}
