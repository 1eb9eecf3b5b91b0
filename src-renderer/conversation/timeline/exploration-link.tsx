import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '#shared/format.ts';
import type { Call } from '#shared/session/calls.ts';
import { explorationId } from '#shared/session/exploration.ts';
import { openSession } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { Button } from '../../ui/button.tsx';
import { doingWords } from './call-words.ts';
import styles from './timeline.module.css';

interface Props {
  callId: string;
  progress: NonNullable<Call['exploration']>;
  isRunning: boolean;
}

/** The way into an exploration's own timeline, and how far it has come. */
export function ExplorationLink({ callId, progress: { calls, latest, ended }, isRunning }: Props): ReactNode {
  const id = explorationId(useSessionId(), callId);
  const doing = ended ? 'Ended' : latest ? `${doingWords(latest.tool)} ${latest.target}` : 'Starting';
  return (
    <div className={styles.exploration}>
      <Button variant="ghost" size="small" icon={ArrowRight} onClick={() => openSession(id)}>
        Open the exploration
      </Button>
      <span>{[calls > 0 && count(calls, 'call'), isRunning && doing].filter(Boolean).join(' · ')}</span>
    </div>
  );
}
