import { ChevronRight, Copy, ScanEye } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { PastPrompt } from '#shared/api/sessions.ts';
import type { EventOf } from '#shared/events/index.ts';
import { formatBytes, oneLine } from '#shared/format.ts';
import type { UsageEvent } from '#shared/session/usage.ts';
import { stageLabel } from '#shared/session/usage.ts';
import { call } from '../../state/connection.ts';
import { inspect } from '../../state/layout-store.ts';
import { attempt, toast } from '../../state/toast.ts';
import { useQuery } from '../../state/use-query.ts';
import { Boundary } from '../../ui/boundary.tsx';
import { IconButton } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { EmptyState, Notice } from '../../ui/states.tsx';
import { CodeView } from '../code/on-demand.ts';
import { Loaded, Scroller, Stepper, Title, Toolbar, Verbatim } from '../parts.tsx';
import { useUsageEvents } from '../usage/use-usage-events.ts';
import { LeftOut } from './left-out.tsx';
import styles from './prompt.module.css';

type Step = EventOf<'model_started'>;

/** The prompt for a commit message is no part of the conversation, and is not kept. */
const isStep = (event: UsageEvent): event is Step =>
  event.kind === 'model_started' && event.data.stage !== 'commit_message';
const views = ['Sections', 'Left out', 'Raw body'] as const;

/** The prompt of the last step at or before `seq`. */
export function PromptPane({ id, seq }: { id: string; seq?: number }): ReactNode {
  const query = useUsageEvents(id);
  return <Loaded query={query}>{(events) => <Steps id={id} seq={seq} steps={events.filter(isStep)} />}</Loaded>;
}

function Steps({ id, seq, steps }: { id: string; seq?: number; steps: Step[] }): ReactNode {
  const [view, setView] = useState<(typeof views)[number]>('Sections');
  const index = Math.max(
    0,
    steps.findLastIndex((one) => one.seq <= (seq ?? Infinity)),
  );
  const step = steps[index];
  const query = useQuery('context.prompt', step ? { id, seq: step.seq } : null);
  // What is being read stays put while the run goes on.
  useEffect(() => {
    if (seq === undefined && step) show(step);
  }, [seq, step]);

  if (!step) {
    return (
      <EmptyState icon={ScanEye} title="No model has been asked yet">
        Every prompt that a model gets can be read here.
      </EmptyState>
    );
  }
  const body = query.data?.body;
  const copy = async (text: string): Promise<void> => {
    if (await attempt(call('desktop.copy', { text }))) toast('Copied the prompt’s body.');
  };
  const { stage, model, question } = step.data;
  const facts = [`Step ${index + 1} of ${steps.length}`, stageLabel(stage), model, ...(body ? [sizeOf(body)] : [])];
  return (
    <>
      <Title
        title={`What the ${question ? 'router' : 'model'} saw`}
        detail={facts.join(' · ')}
        action={<Stepper noun="step" previous={steps[index - 1]} next={steps[index + 1]} onStep={show} />}
      />
      <Toolbar>
        <Choice label="View of the prompt" value={view} options={views} onChange={setView} />
        <IconButton size="small" icon={Copy} label="Copy the raw body" onClick={() => body && copy(body)} />
      </Toolbar>
      <Loaded query={query}>
        {(prompt) => (
          <Boundary key={step.seq}>
            {prompt.exact === false && (
              <Notice tone="broken">
                This differs from what was sent. Another version of Belay made it, or a file of the session has changed.
              </Notice>
            )}
            {view === 'Sections' && <Sections sections={prompt.sections} />}
            {view === 'Left out' && <LeftOut prompt={prompt} steps={steps} />}
            {view === 'Raw body' && <CodeView label="Raw body" text={prompt.body} />}
          </Boundary>
        )}
      </Loaded>
    </>
  );
}

function show({ seq }: Step): void {
  inspect({ tab: 'prompt', seq });
}

function sizeOf(text: string): string {
  return formatBytes(new TextEncoder().encode(text).length);
}

function Sections({ sections }: Pick<PastPrompt, 'sections'>): ReactNode {
  return (
    <Scroller>
      {sections.map(({ title, text }, index) => (
        <details key={index} className={styles.part} open={index === sections.length - 1}>
          <summary>
            <ChevronRight />
            <span className={styles.name}>{title}</span>
            <span className={styles.start}>{oneLine(text, 120)}</span>
            <span className={styles.size}>{sizeOf(text)}</span>
          </summary>
          <Verbatim text={text} limit={20_000} code />
        </details>
      ))}
    </Scroller>
  );
}
