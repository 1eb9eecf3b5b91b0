import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import styles from './settings.module.css';

interface ModelListProps {
  models: string[];
  /** Narrows the list, unless it names a model or matches none. */
  typed: string;
  onChoose(model: string): void;
}

export function ModelList({ models, typed, onChoose }: ModelListProps): ReactNode {
  if (models.every((model) => model === typed)) return null;
  const matches = models.filter((model) => model.toLowerCase().includes(typed.toLowerCase()));
  return (
    <fieldset className={styles.models} aria-label="The server’s models">
      {(matches.length === 0 || models.includes(typed) ? models : matches).map((model) => (
        <Button key={model} size="small" aria-pressed={model === typed} onClick={() => onChoose(model)}>
          {model}
        </Button>
      ))}
    </fieldset>
  );
}
