import { CircleDot } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '#shared/format.ts';
import { showTerminal } from '../state/layout-store.ts';
import { useJobs } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import styles from './title-row.module.css';

/** A dev server outlives the run that started it, and would be forgotten behind a closed drawer. */
export function RunningJobs({ id }: { id: string }): ReactNode {
  const { data = [] } = useJobs(id);
  const commands = data.flatMap(({ running, command }) => (running ? command : []));
  if (commands.length === 0) return null;
  return (
    <Button
      variant="ghost"
      size="small"
      icon={CircleDot}
      className={styles.jobs}
      title={commands.join('\n')}
      onClick={() => showTerminal(true, data.findLast(({ running }) => running)?.id)}
    >
      {count(commands.length, 'job')} running
    </Button>
  );
}
