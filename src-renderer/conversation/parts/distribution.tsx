import type { ReactNode } from 'react';
import styles from './parts.module.css';

const shownOptions = 6;

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** The router's likeliest options. */
export function Distribution({ probabilities }: { probabilities: Record<string, number> }): ReactNode {
  const ranked = Object.entries(probabilities)
    .filter(([, share]) => share >= 0.005)
    .sort(([, a], [, b]) => b - a);
  return (
    <ul className={styles.distribution} aria-label="The router’s probabilities">
      {ranked.slice(0, shownOptions).map(([option, share]) => (
        <li key={option}>
          <code>{option}</code>
          <span className={styles.bar}>
            <span style={{ width: percent(share) }} />
          </span>
          {percent(share)}
        </li>
      ))}
    </ul>
  );
}
