import type { ReactNode } from 'react';
import type { PastPrompt } from '#shared/api/sessions.ts';
import type { Data, EventOf } from '#shared/events/index.ts';
import { count } from '#shared/format.ts';
import { describeSaving } from '#shared/wording/progress.ts';
import { inspect } from '../../state/layout-store.ts';
import { loadOlder, useSession } from '../../state/session-store.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { Hint, Scroller, Section, useLatest, Verbatim } from '../parts.tsx';
import styles from './prompt.module.css';

interface LeftOutProps {
  prompt: PastPrompt;
  steps: EventOf<'model_started'>[];
}

const compactionReasons: Record<NonNullable<Data<'compaction'>['reason']>, string> = {
  full: 'The budget was nearly full.',
  cheaper: 'Dropping the dead part cost less than carrying it.',
  cache_expired: 'The provider’s cache had expired.',
  changed: 'The instructions, the tools or the pinned text had changed.',
  overflow: 'The provider found the prompt too long.',
  asked: 'You asked for it.',
};

/** What a prompt did not hold, and where that is now. */
export function LeftOut({ prompt, steps }: LeftOutProps): ReactNode {
  const stepBefore = (seq: number): number => steps.findLastIndex((step) => step.seq < seq) + 1;
  const [compactions, more] = useLatest(prompt.compactions);
  if (prompt.audience === 'router') {
    return (
      <Section
        title="A brief view"
        hint="The router gets your requests and a short record of the latest calls. It never gets whole files or the agent’s note."
      />
    );
  }
  // A shortened result ends with a pointer to its record.
  const shortened = prompt.sections
    .flatMap(({ text }) => /\[Whole output: recall record_seq=(\d+)\]$/.exec(text)?.[1] ?? [])
    .map(Number);
  return (
    <Scroller>
      <Section
        title="Shortened results"
        hint={
          shortened.length === 0
            ? 'None in this prompt.'
            : 'The model got the start, the end and any failure lines. It can page the rest with recall.'
        }
      >
        {shortened.map((seq) => (
          <div key={seq} className={styles.shortened}>
            The result after step {stepBefore(seq)}
            <Button size="small" onClick={() => attempt(showCall(seq))}>
              Open the call
            </Button>
          </div>
        ))}
      </Section>
      <Section
        title="Compactions"
        hint={
          compactions.length === 0
            ? 'None before this step, so no earlier call had left the view.'
            : 'Older calls became rows of a ledger. They are whole in the log, where the agent finds them with recall.'
        }
      >
        {compactions.map(({ seq, data, data: { dropped, checkpoint, reason } }) => (
          <div key={seq} className={styles.compaction}>
            <p>
              After step {stepBefore(seq)}, {dropped?.calls ? count(dropped.calls, 'call') : 'no call'} left the view
            </p>
            <Hint>
              {reason && `${compactionReasons[reason]} `}Size: {describeSaving(data)}. What stayed is saved as{' '}
              {checkpoint}.
            </Hint>
            {dropped?.files[0] && <Verbatim text={dropped.files.join(', ')} limit={300} code />}
          </div>
        ))}
        {more}
      </Section>
    </Scroller>
  );
}

async function showCall(resultSeq: number): Promise<void> {
  await loadOlder(resultSeq);
  const result = useSession.getState().events.find(({ seq }) => seq === resultSeq);
  if (result?.kind === 'tool_finished') inspect({ tab: 'call', callId: result.data.call_id });
}
