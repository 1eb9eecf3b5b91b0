import { create } from 'zustand';
import { underwayCalls } from '#shared/session/state.ts';
import { onReconnect } from '../state/connection.ts';
import { onLiveEvent, useSession } from '../state/session-store.ts';

/** What is arriving for the open session and is not in its log. */
interface Streams {
  text: string;
  reasoning: string;
  /** Of the generator's reply so far, its calls included. */
  characters: number;
  /** The end of the latest foreground command's raw output. */
  output?: { callId: string; tail: string };
}

export const outputTailLength = 4000;
/** Quicker than anyone reads, and slow enough to leave most frames free for typing. */
const publishEveryMs = 50;

const nothing: Streams = { text: '', reasoning: '', characters: 0, output: undefined };
let latest = nothing;
let timer: number | undefined;
export const useStreams = create<Streams>(() => latest);

function publish(change: Partial<Streams> = {}): void {
  clearTimeout(timer);
  timer = undefined;
  latest = { ...latest, ...change };
  useStreams.setState(latest);
}

function publishSoon(change: Partial<Streams>): void {
  latest = { ...latest, ...change };
  timer ??= window.setTimeout(publish, publishEveryMs);
}

onLiveEvent((event) => {
  switch (event.kind) {
    case 'answer_delta':
      return publishSoon({ text: (event.data.whole ? '' : latest.text) + event.data.text });
    case 'reasoning_delta':
      return publishSoon({ reasoning: (event.data.whole ? '' : latest.reasoning) + event.data.text });
    case 'model_progress':
      return publishSoon({ characters: event.data.characters });
    case 'tool_output': {
      const { call_id: callId, text } = event.data;
      // Background jobs print too, and have the terminal drawer.
      if (!underwayCalls(useSession.getState().state).some(({ id }) => id === callId)) return;
      const before = latest.output?.callId === callId ? latest.output.tail : '';
      return publishSoon({
        output: { callId, tail: (before + text.slice(-outputTailLength)).slice(-outputTailLength) },
      });
    }
    case 'run_started':
    case 'model_started':
    case 'retry':
    case 'reply':
    case 'reply_cut':
    case 'final':
    case 'error':
    case 'stopped':
      return publish({ text: '', reasoning: '', characters: 0 });
  }
});

useSession.subscribe(({ id }, before) => id !== before.id && publish(nothing));
onReconnect(() => publish(nothing));
