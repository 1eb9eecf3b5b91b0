import type { Attachment, SessionEvent } from '../events/index.ts';

export interface PinnedRequest {
  seq: number;
  text: string;
  /** The prompt file that a `/command` stood for, with its arguments filled in. */
  prompt?: string;
  attachments: Attachment[];
  /** It was sent while the agent worked. */
  steering: boolean;
  /**
   * `answered`: the agent changed files for it, and asked nothing back. `replied`: it got an answer and no more, which
   * may have been a plan or a question. `unfinished`: the user stopped it, or a call that it needed was refused.
   */
  state: 'active' | 'answered' | 'replied' | 'unfinished';
  retired: boolean;
}

/** The user's words. No compaction takes them from the model. */
export interface Intent {
  requests: PinnedRequest[];
  /** The user's rules, and the plans that they approved. */
  pins: { seq: number; text: string; plan?: true }[];
  /** What last happened to the work on the active requests. */
  work?: 'changed_files' | 'refused' | 'stopped';
}

const earlierRequestsInPlay = 4;

export function applyToIntent(intent: Intent, event: SessionEvent): void {
  switch (event.kind) {
    case 'user': {
      const { text, attachments = [], steering = false } = event.data;
      if (intent.work === 'stopped') closeRequests(intent, 'unfinished');
      intent.requests.push({ seq: event.seq, text, attachments, steering, state: 'active', retired: false });
      break;
    }
    case 'notice': {
      const { request: seq, text } = event.data;
      const request = seq === undefined ? undefined : intent.requests.findLast((each) => each.seq === seq);
      if (request) request.prompt = text;
      break;
    }
    case 'run_started':
      if (intent.work === 'stopped') intent.work = undefined;
      break;
    case 'tool_finished':
      if (event.data.change) intent.work = 'changed_files';
      break;
    case 'files_changed':
      if (event.data.changes.some(({ ignored, unsure }) => !ignored && !unsure)) intent.work = 'changed_files';
      break;
    case 'call_skipped':
      if (event.data.reason !== 'not_run') intent.work = 'refused';
      break;
    case 'stopped':
      intent.work = 'stopped';
      break;
    case 'final': {
      const { status, summary } = event.data;
      if (status === 'completed') closeRequests(intent, stateAfter(intent.work, summary));
      break;
    }
    case 'pin_added':
      intent.pins.push({ seq: event.seq, text: event.data.text });
      break;
    case 'plan_approved':
      intent.pins.push({ seq: event.seq, text: event.data.text, plan: true });
      break;
    case 'pin_retired':
      intent.pins = intent.pins.filter(({ seq }) => seq !== event.data.seq);
      for (const request of intent.requests) request.retired ||= request.seq === event.data.seq;
      break;
  }
}

export function pinnedRequests({ requests }: Pick<Intent, 'requests'>): PinnedRequest[] {
  return requests.filter(({ retired }) => !retired);
}

/** What a run would work on. A retired request is out of the model's view, so it does not count. */
export function currentRequests(intent: Pick<Intent, 'requests'>): PinnedRequest[] {
  return pinnedRequests(intent).filter(({ state }) => state === 'active');
}

/** The current requests and the few before them, which "go ahead" or "next" may still refer to. */
export function recentRequests(intent: Pick<Intent, 'requests'>): PinnedRequest[] {
  return pinnedRequests(intent).slice(-currentRequests(intent).length - earlierRequestsInPlay);
}

export function recentWords(intent: Pick<Intent, 'requests'>): string {
  return recentRequests(intent).map(wordsOf).join('\n');
}

/** The requests that have had their answer, which the user can retire in one step. */
export function answeredRequests(intent: Pick<Intent, 'requests'>): PinnedRequest[] {
  return pinnedRequests(intent).filter(({ state }) => state === 'answered' || state === 'replied');
}

export function wordsOf({ text, prompt }: Pick<PinnedRequest, 'text' | 'prompt'>): string {
  return prompt ? `${text}\n${prompt}` : text;
}

function stateAfter(work: Intent['work'], answer: string): PinnedRequest['state'] {
  if (work === 'refused') return 'unfinished';
  // `Shall I go on?`, also in bold or in brackets, or with a list of options below it
  const asksBack = /[?？؟][ \t*_)"'`]*$/m.test(answer.slice(-600));
  return work === 'changed_files' && !asksBack ? 'answered' : 'replied';
}

function closeRequests(intent: Intent, as: PinnedRequest['state']): void {
  for (const request of intent.requests) if (request.state === 'active') request.state = as;
  intent.work = undefined;
}
