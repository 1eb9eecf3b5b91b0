import type { ReactNode } from 'react';
import { useTrackerProgress } from '../../changes/tracker-progress.ts';
import { useSession } from '../../state/session-store.ts';
import { useLiveness } from '../../state/status.ts';
import { Spinner } from '../../ui/states.tsx';
import { Elapsed } from '../parts/elapsed.tsx';
import { useStreams } from '../streams.ts';
import { Line } from './line.tsx';
import type { Timeline } from './rows.ts';

const stageLabels: Record<string, string> = {
  router: 'Choosing the next step',
  completion_review: 'Reviewing whether the work is done',
};
/** A short call is written before a count could be read. */
const countFromCharacters = 500;

/** What the run is doing between calls. Its row keeps its height when empty, so that the end does not bob. */
export function Activity({ timeline: { asking, rows } }: { timeline: Timeline }): ReactNode {
  const { running } = useLiveness();
  const inRun = useSession(({ state }) => state.inRun);
  const isWriting = useStreams(({ text }) => text !== '');
  const characters = useStreams((streams) => (streams.text ? 0 : streams.characters));
  const copied = useTrackerProgress(({ files }) => files);
  if (copied !== undefined) {
    const facts = <span>{copied.toLocaleString('en')} files</span>;
    return <Line icon={<Spinner />} label="Keeping a copy for undo" tone="quiet" facts={facts} />;
  }
  const last = rows.at(-1);
  const isStarting = !inRun && last?.kind === 'request';
  if (running && isStarting) return <Line icon={<Spinner />} label="Starting" tone="quiet" />;
  if (!running || !inRun || (last?.kind === 'calls' && last.calls.at(-1)?.state === 'running')) return null;
  return (
    <Line
      icon={<Spinner />}
      label={stageLabels[asking?.data.stage ?? ''] ?? (isWriting ? 'Writing' : 'Working')}
      tone="quiet"
      facts={
        <>
          {characters >= countFromCharacters && <span>{characters.toLocaleString('en')} characters</span>}
          {asking && <Elapsed since={asking.time} />}
        </>
      }
    />
  );
}
