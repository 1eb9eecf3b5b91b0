import type { Data, EventOf } from '../events/index.ts';

export type UsageEvent = EventOf<'user' | 'model_started' | 'usage' | 'explore_usage' | 'compaction' | 'budget'>;

/** The sum of what was reported. `unknown` counts the prompts that reported nothing, which are not zeros. */
export interface Sum {
  value: number;
  unknown: number;
}

export interface Tally {
  requests: number;
  input: Sum;
  output: Sum;
  costUsd: Sum;
  /** Cache hits, and the input of the prompts that reported theirs. */
  cache: { hits: number; of: number };
}

export interface TurnUsage {
  seq: number;
  request: string;
  stages: Map<string, Tally>;
}

/** One prompt to the generator. */
export interface ContextPoint {
  seq: number;
  bytes: number;
  budget?: number;
  /** It is the first after a compaction. */
  compacted: boolean;
}

export interface SessionUsage {
  total: Tally;
  stages: Map<string, Tally>;
  turns: TurnUsage[];
  points: ContextPoint[];
  compactions: number;
}

const stageLabels = new Map([
  ['commit_message', 'Commit message'],
  ['router', 'Routing'],
  ['completion_review', 'Review'],
  ['arguments', 'Working'],
  ['summary', 'Answering'],
  ['explore', 'Exploring'],
]);

/** Whether it is the conversation that was sent, and not a router's question, a commit message or a prompt of JevSeek's. */
export function isConversationPrompt(data: Data<'model_started'>): data is typeof data & { bytes: number } {
  return !data.question && data.bytes !== undefined;
}

export function stageLabel(stage: string): string {
  return stageLabels.get(stage) ?? stage;
}

/** A prompt that failed or was stopped may have been billed, so it counts as unknown. One in flight does not count. */
export function tallyUsage(events: UsageEvent[], isRunning: boolean): SessionUsage {
  const usage: SessionUsage = {
    total: emptyTally(),
    stages: new Map(),
    turns: [],
    points: contextPoints(events),
    compactions: events.filter(compactsContext).length,
  };
  let unanswered: { stage: string } | undefined;
  const record = (spend: Pick<Data<'usage'>, 'stage' | 'tokens' | 'cost_usd'>): void => {
    addTo(usage.total, spend);
    for (const stages of [usage.stages, usage.turns.at(-1)?.stages]) {
      stages?.set(spend.stage, addTo(stages.get(spend.stage) ?? emptyTally(), spend));
    }
    unanswered = undefined;
  };
  for (const event of events) {
    if (event.kind === 'usage') record(event.data);
    else if (event.kind === 'explore_usage') record({ ...event.data, stage: 'explore' });
    else if (unanswered && (event.kind === 'user' || event.kind === 'model_started')) record(unanswered);
    if (event.kind === 'model_started') unanswered = event.data;
    if (event.kind === 'user' && !event.data.steering) {
      usage.turns.push({ seq: event.seq, request: event.data.text, stages: new Map() });
    }
  }
  if (unanswered && !isRunning) record(unanswered);
  return usage;
}

function contextPoints(events: UsageEvent[]): ContextPoint[] {
  const points: ContextPoint[] = [];
  let budget: number | undefined;
  let compacted = false;
  for (const event of events) {
    const { kind, data, seq } = event;
    if (kind === 'budget') budget = data.model;
    compacted ||= compactsContext(event);
    if (kind !== 'model_started' || !isConversationPrompt(data)) continue;
    points.push({ seq, bytes: data.bytes, budget, compacted });
    compacted = false;
  }
  return points;
}

function compactsContext({ kind, data }: UsageEvent): boolean {
  return kind === 'compaction' && data.audience === 'model';
}

function emptyTally(): Tally {
  const sum = (): Sum => ({ value: 0, unknown: 0 });
  return { requests: 0, input: sum(), output: sum(), costUsd: sum(), cache: { hits: 0, of: 0 } };
}

function addTo(tally: Tally, { tokens, cost_usd }: Pick<Data<'usage'>, 'tokens' | 'cost_usd'>): Tally {
  const add = (sum: Sum, value: number | null | undefined): void => {
    if (typeof value === 'number') sum.value += value;
    else sum.unknown++;
  };
  tally.requests++;
  add(tally.input, tokens?.input);
  add(tally.output, tokens?.output);
  add(tally.costUsd, cost_usd);
  if (tokens?.input && tokens.cached !== null) {
    tally.cache.hits += tokens.cached;
    tally.cache.of += tokens.input;
  }
  return tally;
}

export function formatTokens(sum: Sum): string {
  return formatSum(sum, sum.value.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 }));
}

export function exactTokens(sum: Sum): string {
  return formatSum(sum, sum.value.toLocaleString('en'));
}

export function exactCacheHits({ cache }: Tally): string {
  return cache.of === 0 ? 'unknown' : `${cache.hits.toLocaleString('en')} of ${cache.of.toLocaleString('en')}`;
}

export function formatCost(sum: Sum): string {
  const { value } = sum;
  const amount = value < 0.1 ? value.toLocaleString('en', { maximumSignificantDigits: 2 }) : value.toFixed(2);
  return formatSum(sum, `$${amount}`);
}

export function formatCacheHits({ cache }: Tally): string {
  return cache.of === 0 ? 'unknown' : `${Math.floor((cache.hits * 100) / cache.of)}%`;
}

function formatSum({ value, unknown }: Sum, text: string): string {
  if (unknown === 0) return text;
  return value === 0 ? 'unknown' : `≥${text}`;
}
