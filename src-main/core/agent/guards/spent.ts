import type { Data, SessionEvent } from '#shared/events/index.ts';
import type { SessionState } from '#shared/session/state.ts';
import type { Limits } from '#shared/settings.ts';

export interface Totals extends Required<Limits> {
  /** The share of a limit at which the model was last warned. */
  warnedAt: number;
  /** A model that answered at an unknown cost, and whether it reported its tokens. */
  unpriced?: { model: string; counted: boolean };
}

export interface Spending {
  totals: Totals;
  minutesAt(time: number): number;
}

const nothing = (): Totals => ({ steps: 0, minutes: 0, costUsd: 0, warnedAt: 0 });

/** What was spent since the request began, or since it paused at a limit, as a fold over the log. */
export class Spent {
  totals = nothing();
  #lastTimeInRun: number | undefined;

  apply(event: SessionEvent, state: SessionState): void {
    const { totals } = this;
    // Time spent waiting for the user, or lying dead after a crash, is not work.
    if (event.kind !== 'run_started') totals.minutes = this.minutesAt(event.time);
    this.#lastTimeInRun = state.inRun ? event.time : undefined;

    switch (event.kind) {
      case 'user':
        if (!event.data.steering) this.totals = nothing();
        break;
      case 'final':
        if (event.data.pause?.reason === 'limit') this.totals = nothing();
        break;
      case 'usage':
        this.#addCost(event.data);
        break;
      case 'explore_usage':
        if (event.data.unanswered) break;
        this.#addCost(event.data);
        totals.steps++;
        break;
      case 'notice':
        totals.warnedAt = event.data.share ?? totals.warnedAt;
        break;
      case 'reply':
        totals.steps++;
        break;
    }
  }

  /** `time` is in seconds, as in the log. */
  minutesAt(time: number): number {
    return this.totals.minutes + (time - (this.#lastTimeInRun ?? time)) / 60;
  }

  /** What an exploration is held to: all that its `parent` has spent, with its own warnings. */
  within(parent: Spent): Spending {
    return {
      totals: { ...parent.totals, warnedAt: this.totals.warnedAt },
      minutesAt: (time) => parent.minutesAt(time),
    };
  }

  #addCost({ cost_usd: cost, model, provider, tokens }: Data<'usage' | 'explore_usage'>): void {
    if (typeof cost === 'number') this.totals.costUsd += cost;
    else this.totals.unpriced = { model: model ?? provider, counted: Boolean(tokens?.input && tokens.output !== null) };
  }
}
