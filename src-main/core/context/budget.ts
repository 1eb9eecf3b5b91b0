import { BelayError } from '#shared/errors.ts';
import type { Data, SessionEvent } from '#shared/events/index.ts';
import { isConversationPrompt } from '#shared/session/usage.ts';
import { maxContextBytes } from '#shared/settings.ts';

/** The sizes that the user has set. Without one for the generator, it follows the model. */
export interface ConfiguredBudgets {
  model: number | undefined;
  router: number;
}

/** The view is compacted when it passes this share of the budget. */
export const fullShare = 0.85;
const usualBytes = { model: 400_000, router: 24_000 };
const maxRouterBytes = 28_000;
const minModelBytes = 12_000;
const windowShares = { start: 0.7, afterOverflow: 0.75, largest: 0.95 };
const assumedWindowTokens = 128_000;

export function configuredBudgets(env: NodeJS.ProcessEnv, contextBytes: number | undefined): ConfiguredBudgets {
  const read = (name: string, most: number): number | undefined => {
    if (!env[name]) return undefined;
    const value = Number(env[name]);
    if (Number.isInteger(value) && value > 0 && value <= most) return value;
    throw new BelayError('BadConfig', `${name} is "${env[name]}", and must be a number of bytes up to ${most}.`);
  };
  return {
    model: read('DS_CONTEXT_BYTES', maxContextBytes) ?? contextBytes,
    router: read('JEV_CONTEXT_BYTES', maxRouterBytes) ?? usualBytes.router,
  };
}

/** The budgets in force, and how far the generator's may grow. */
export class Budget {
  recorded: Data<'budget'> = { ...usualBytes, reason: 'configured' };
  #configuredAt = 0;
  #grownTo = 0;
  /** Learnt from the provider's overflow error. It holds until the model or its known window changes. */
  #cap: { bytes: number; windowTokens: number | undefined } | undefined;
  #modelName = '';
  #bytesPerToken = 4;
  #lastPromptBytes = 0;

  get model(): number {
    return Math.min(this.recorded.model, this.largest);
  }

  get router(): number {
    return this.recorded.router;
  }

  /** The most that the model can take. */
  get largest(): number {
    return this.#largestFor(this.recorded.window_tokens, this.#configuredAt);
  }

  apply(event: SessionEvent): void {
    switch (event.kind) {
      case 'budget':
        if (event.data.named !== this.recorded.named) this.#grownTo = 0;
        this.recorded = event.data;
        if (event.data.reason === 'configured') this.#configuredAt = event.data.model;
        if (event.data.reason === 'grown') this.#grownTo = event.data.model;
        if (event.data.reason === 'window')
          this.#cap = { bytes: event.data.model, windowTokens: event.data.window_tokens };
        break;
      case 'model_changed':
        this.recorded = { ...this.recorded, window_tokens: undefined };
        break;
      case 'run_started':
        if (event.data.model !== this.#modelName) this.#cap = undefined;
        this.#modelName = event.data.model;
        break;
      case 'model_started':
        this.#lastPromptBytes = isConversationPrompt(event.data) ? event.data.bytes : 0;
        break;
      case 'usage': {
        const ratio = this.#lastPromptBytes / (event.data.tokens?.input ?? 0);
        // Outside this range the server's count is not of the whole prompt.
        if (ratio >= 0.8 && ratio <= 8) this.#bytesPerToken = ratio;
        break;
      }
    }
  }

  /** What a run starts with: the configured size or the model's own, or what the session has grown to since it was set. */
  startingAt(configured: number | undefined, windowTokens: number | undefined): number {
    const start = configured ?? Math.min(usualBytes.model, this.#shareOf(windowTokens, windowShares.start));
    const grownTo = configured === this.recorded.named ? this.#grownTo : 0;
    return Math.min(Math.max(start, grownTo), this.#largestFor(windowTokens, start));
  }

  /** The budget after the provider refused a prompt of `bytes` as too long. */
  afterOverflow(bytes: number, windowTokens: number | undefined): number {
    const guess = Math.max(minModelBytes * 2, Math.floor(bytes * 0.8));
    return Math.min(this.model, guess, this.#shareOf(windowTokens, windowShares.afterOverflow));
  }

  /** Where the window is not known, a larger size that the user has named is taken at their word. */
  #largestFor(windowTokens: number | undefined, named: number): number {
    const inWindow = this.#shareOf(windowTokens || assumedWindowTokens, windowShares.largest);
    const cap = this.#cap && this.#cap.windowTokens === windowTokens ? this.#cap.bytes : Infinity;
    return Math.min(windowTokens ? inWindow : Math.max(inWindow, named), cap, maxContextBytes);
  }

  #shareOf(windowTokens: number | undefined, share: number): number {
    if (!windowTokens) return Infinity;
    // Whole thousands, so that the budget stays put while the estimate of a token wavers.
    return Math.max(minModelBytes, Math.floor((windowTokens * this.#bytesPerToken * share) / 1000) * 1000);
  }
}
