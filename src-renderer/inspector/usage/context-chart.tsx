import { type KeyboardEvent, type PointerEvent, type ReactNode, useMemo, useState } from 'react';
import { count } from '#shared/format.ts';
import type { ContextPoint, SessionUsage } from '#shared/session/usage.ts';
import { inspect } from '../../state/layout-store.ts';
import styles from './usage.module.css';

const keySteps: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** One column for each prompt to the generator. Each series is a single path, so thousands of steps draw at once. */
export function ContextChart({ points, compactions }: Pick<SessionUsage, 'points' | 'compactions'>): ReactNode {
  const [pointed, setPointed] = useState<number>();
  const paths = useMemo(() => pathsOf(points), [points]);
  const index = pointed ?? points.length - 1;
  const { seq, bytes, budget } = points[index] as ContextPoint;
  const reading = `${bytes.toLocaleString('en')}${budget ? ` of ${budget.toLocaleString('en')}` : ''} bytes`;

  const pointAt = (wanted: number): void => setPointed(Math.min(points.length - 1, Math.max(0, wanted)));
  const open = (): void => inspect({ tab: 'prompt', seq });
  const onPointerMove = ({ clientX, currentTarget }: PointerEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    pointAt(Math.floor(((clientX - left) / width) * points.length));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = keySteps[event.key];
    if (event.key === 'Enter') open();
    if (step === undefined) return;
    event.preventDefault();
    pointAt(index + step);
  };

  return (
    <figure className={styles.figure}>
      <div className={styles.reading}>
        <span>
          {pointed === undefined ? 'Latest' : `${index + 1} of ${points.length}`}: {reading}
        </span>
        <span>Click to see a prompt</span>
      </div>
      <div
        className={styles.chart}
        role="slider"
        tabIndex={0}
        aria-label="Context size at each step. Enter shows its prompt."
        aria-valuemin={1}
        aria-valuemax={points.length}
        aria-valuenow={index + 1}
        aria-valuetext={`${index + 1} of ${points.length}: ${reading}`}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setPointed(undefined)}
        onClick={open}
        onKeyDown={onKeyDown}
      >
        <svg viewBox={`0 0 ${points.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          <path className={styles.area} d={`${paths.size}V100H0Z`} />
          <path className={styles.size} d={paths.size} />
          <path className={styles.budget} d={paths.budget} />
          <path className={styles.compaction} d={paths.compactions} />
          {pointed !== undefined && <path className={styles.cursor} d={`M${index + 0.5} 0V100`} />}
        </svg>
      </div>
      <figcaption className={styles.key}>
        <span className={styles.size}>Size</span>
        <span className={styles.budget}>Budget</span>
        <span className={styles.compaction}>{count(compactions, 'compaction')}</span>
      </figcaption>
    </figure>
  );
}

function pathsOf(points: ContextPoint[]): Record<'size' | 'budget' | 'compactions', string> {
  const top = points.reduce((most, { bytes, budget = 0 }) => Math.max(most, bytes, budget), 1) * 1.05;
  const y = (bytes = 0): string => (100 - (bytes / top) * 100).toFixed(1);
  const steps = (series: 'bytes' | 'budget'): string =>
    `M0 ${y(points[0]?.[series])}${points.map((point, index) => `V${y(point[series])}H${index + 1}`).join('')}`;
  return {
    size: steps('bytes'),
    budget: steps('budget'),
    // Ticks at the foot, since hundreds of full-height lines would hide the curve.
    compactions: points.map(({ compacted }, index) => (compacted ? `M${index} 92V100` : '')).join(''),
  };
}
