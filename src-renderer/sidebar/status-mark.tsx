import {
  CircleAlert,
  CirclePause,
  FileWarning,
  Hand,
  type LucideIcon,
  MessageCircleQuestion,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { Spinner } from '../ui/states.tsx';

type Status = SessionSummary['status'];

const marks: Record<Exclude<Status, 'resting'>, { label: string; icon?: LucideIcon; color?: string }> = {
  working: { label: 'Working' },
  approval: { label: 'Needs your approval', icon: Hand, color: 'var(--needs-you)' },
  question: { label: 'Needs your answer', icon: MessageCircleQuestion, color: 'var(--needs-you)' },
  review: { label: 'Needs your review', icon: TriangleAlert, color: 'var(--needs-you)' },
  interrupted: { label: 'Interrupted', icon: CirclePause, color: 'var(--needs-you)' },
  failed: { label: 'Failed', icon: CircleAlert, color: 'var(--broken)' },
  damaged: { label: 'Damaged log', icon: FileWarning, color: 'var(--broken)' },
};

/** Each status has a shape of its own, so colour is never the only sign. A resting session has none. */
export function StatusMark({ status }: { status: Status }): ReactNode {
  if (status === 'resting') return null;
  const { label, icon: Icon, color } = marks[status];
  return (
    <span role="img" aria-label={label} title={label} style={{ display: 'flex', color }}>
      {Icon ? <Icon /> : <Spinner />}
    </span>
  );
}
