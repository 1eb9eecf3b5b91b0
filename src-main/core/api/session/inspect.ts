import type { BudgetMeter, CallDetail, PastPrompt } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { EventOf, SessionEvent } from '#shared/events/index.ts';
import { applyEvent, emptyState, type SessionState } from '#shared/session/state.ts';
import type { UsageEvent } from '#shared/session/usage.ts';
import { isCheckpoint } from '../../context/checkpoint.ts';
import { Context } from '../../context/context.ts';
import type { Entry } from '../../context/entries.ts';
import { pinnedBytes } from '../../context/intent.ts';
import { routerView } from '../../context/router-view.ts';
import { readArguments, readResultRecord } from '../../log/call-record.ts';
import type { SessionFolder } from '../../log/folder.ts';
import { keptFold } from '../../log/kept-fold.ts';
import { requestBody } from '../../models/generator.ts';
import type { Message, Prompt, Question } from '../../models/model.ts';
import { routerBody } from '../../models/router.ts';
import { byteLength, sha256 } from '../../platform/text.ts';
import { readTerminal } from '../../shell/command-record.ts';
import { shownOutputBytes } from './call-output.ts';

// What the models saw and what the tools did, read back from a session's folder.

/** The models' view of a session, as far as its log has been folded. */
class Replay {
  readonly context: Context;
  readonly state: SessionState;
  readonly compactions: EventOf<'compaction'>[] = [];
  routed = false;
  started: EventOf<'model_started'> | undefined;

  constructor(folder: SessionFolder) {
    this.context = new Context(folder);
    this.state = emptyState(folder.id);
  }

  apply(event: SessionEvent): void {
    applyEvent(this.state, event);
    this.context.apply(event, this.state);
    if (event.kind === 'run_started') this.routed = event.data.routed ?? false;
    if (event.kind === 'model_started') this.started = event;
    if (event.kind === 'compaction' && isCheckpoint(event)) this.compactions.push(event);
  }
}

class UsageLog {
  readonly events: UsageEvent[] = [];

  apply(event: SessionEvent): void {
    const { kind } = event;
    // The provider's own report is as large as all the rest, and `tokens` says the same.
    if (kind === 'usage') this.events.push({ ...event, data: { ...event.data, usage: null } });
    if (
      kind === 'user' ||
      kind === 'explore_usage' ||
      kind === 'model_started' ||
      kind === 'compaction' ||
      kind === 'budget'
    )
      this.events.push(event);
  }
}

const replayOf = keptFold((folder) => new Replay(folder));
const usageOf = keptFold(() => new UsageLog());

export function usageAfter(folder: SessionFolder, afterSeq: number): UsageEvent[] {
  return usageOf(folder).events.filter(({ seq }) => seq > afterSeq);
}

export async function callDetail(folder: SessionFolder, callId: string): Promise<CallDetail> {
  const input = readArguments(folder, callId);
  if (!input) throw new BelayError('NotFound', 'This call never started, so it has no record.');
  const { text, images = [] } = readResultRecord(folder, `${callId}.json`) ?? {};
  const fullOutput = folder.readArtifactEnds(`${callId}.txt`, shownOutputBytes);
  return {
    arguments: input,
    result: text,
    fullOutput,
    terminal: await readTerminal(folder, callId),
    images,
  };
}

/** The prompt that the `model_started` event `seq` sent, rebuilt from the log. */
export async function pastPrompt(folder: SessionFolder, seq: number): Promise<PastPrompt> {
  const { context, started, compactions } = replayOf(folder, seq);
  if (started?.seq !== seq) throw new BelayError('NotFound', `Event ${seq} is not a model request.`);
  const saved = started.data.question && folder.readArtifact(started.data.question);
  if (saved) {
    const question: Question = JSON.parse(saved.toString());
    const sections = Object.entries({
      question: question.instructions,
      options: question.options,
      ...question.state,
    }).map(([name, value]) => ({
      title: name.replaceAll('_', ' '),
      text: typeof value === 'string' ? value : JSON.stringify(value, null, 2),
    }));
    return {
      audience: 'router',
      body: JSON.stringify(routerBody(started.data.model, question)),
      sections,
      compactions,
    };
  }
  if (!context.wire || started.data.question)
    throw new BelayError('NotFound', 'This request was not recorded in a form that Belay can rebuild.');
  const prompt = context.prompt();
  // The replay is shared, and may move on while the format loads.
  const rebuilt = { sections: sectionsOf(prompt), compactions: [...compactions] };
  const body = await requestBody(context.wire, prompt);
  const sent = sentHash(folder, seq);
  return { audience: 'model', body, exact: sent === undefined ? undefined : sent === sha256(body), ...rebuilt };
}

/** A prompt that got no reply has no usage, and so no hash. */
function sentHash(folder: SessionFolder, seq: number): string | undefined {
  const next = usageAfter(folder, seq).find(({ kind }) => kind === 'usage' || kind === 'model_started');
  return next?.kind === 'usage' ? next.data.prompt_hash : undefined;
}

/** What fills each budget now. */
export function budgetMeters(folder: SessionFolder): { model: BudgetMeter; router?: BudgetMeter } {
  const { context, state, routed } = replayOf(folder);
  const { start, transcript, budget } = context;
  const bytesOf = (include: (entry: Entry) => boolean): number => transcript.bytes(transcript.entries.filter(include));
  const pinned = Math.min(
    pinnedBytes(state),
    bytesOf(({ kind }) => kind !== 'exchange'),
  );
  const project = byteLength(start.project);
  const model = [
    { label: 'Prompt and tools', bytes: start.bytes - project },
    { label: 'Instruction files and skills', bytes: project },
    { label: 'Your words', bytes: pinned },
    { label: 'Answers, ledger and files in use', bytes: bytesOf(({ kind }) => kind !== 'exchange') - pinned },
    { label: 'Calls and results', bytes: bytesOf(({ kind }) => kind === 'exchange') },
  ];
  const brief = byteLength(JSON.stringify(routerView(context, state, { excerpts: true })));
  const router = [
    { label: 'Your words', bytes: Math.min(pinned, brief) },
    { label: 'Recent steps', bytes: Math.max(0, brief - pinned) },
  ];
  return {
    model: { budget: budget.model, parts: model },
    router: routed ? { budget: budget.router, parts: router } : undefined,
  };
}

function sectionsOf({ messages, tools }: Prompt): PastPrompt['sections'] {
  const toolText = tools.map(
    ({ name, description, parameters }) => `${name}: ${description}\n${JSON.stringify(parameters)}`,
  );
  return [{ title: 'Tools', text: toolText.join('\n\n') }, ...messages.map(sectionOf)];
}

function sectionOf(message: Message): PastPrompt['sections'][number] {
  const titles = { system: 'Instructions', user: 'To the model', assistant: 'From the model', tool: 'Result' };
  const calls = message.role === 'assistant' ? message.calls.map((call) => `${call.name} ${call.arguments}`) : [];
  const images = message.role === 'user' ? (message.images ?? []).map(({ mime }) => `[${mime}]`) : [];
  return { title: titles[message.role], text: [message.text, ...calls, ...images].filter(Boolean).join('\n') };
}
