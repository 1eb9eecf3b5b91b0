import type { ReactNode } from 'react';
import styles from './diff-view.module.css';

interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap' | 'remark';
  text: string;
  number?: number;
}

/** A unified diff as plain rows, light enough to use many times on a page. Its parent decides the height. */
export function DiffView({ diff }: { diff: string }): ReactNode {
  const lines = linesOf(diff);
  return (
    <div className={styles.diff} data-numbered={lines.some(({ number }) => number !== undefined) || undefined}>
      {lines.map(({ kind, text, number }, index) => (
        <div key={index} className={styles.line} data-kind={kind}>
          <span className={styles.number}>{number}</span>
          <span className={styles.sign}>{kind === 'added' ? '+' : kind === 'removed' ? '−' : ''}</span>
          <span>{text}</span>
        </div>
      ))}
    </div>
  );
}

export function DiffCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className={styles.counts}>
      {added > 0 && <span className={styles.plus}>+{added}</span>}{' '}
      {removed > 0 && <span className={styles.minus}>−{removed}</span>}
    </span>
  );
}

// Not a strict parser, because a long diff arrives with its middle left out and must still be shown.
function linesOf(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [before, after] = [0, 0];
  const firstHunk = Math.max(0, diff.search(/^@@ -\d/m));
  for (const line of diff.slice(firstHunk).replace(/\n$/, '').split('\n')) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      if (lines.length > 0) lines.push({ kind: 'gap', text: '⋯' });
    } else if (line[0] === '+') lines.push({ kind: 'added', text, number: after++ });
    else if (line[0] === '-') lines.push({ kind: 'removed', text, number: before++ });
    else if (line[0] === ' ') {
      lines.push({ kind: 'same', text, number: after++ });
      before++;
    } else lines.push({ kind: 'remark', text: line });
  }
  // A bare excerpt has no header, and so no line numbers.
  return /^@@ -\d/m.test(diff) ? lines : lines.map(({ kind, text }) => ({ kind, text }));
}
