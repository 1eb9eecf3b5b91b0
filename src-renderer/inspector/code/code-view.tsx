import { type ReactNode, useEffect, useRef } from 'react';
import styles from './editors.module.css';
import { createModel, editor, readingOptions } from './monaco.ts';

interface CodeViewProps {
  label: string;
  text: string;
  /** Decides the colouring. */
  path?: string;
  /** The number of the first line. Without it, lines are not numbered. */
  firstLine?: number;
}

/** Read-only text of any length. It fills its parent, a flex column. */
export function CodeView({ label, text, path, firstLine }: CodeViewProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!parent.current) return undefined;
    const model = createModel(text, path);
    const view = editor.create(parent.current, {
      ...readingOptions,
      model,
      ariaLabel: label,
      padding: { top: 8, bottom: 8 },
      lineNumbers: firstLine === undefined ? 'off' : (line) => String(line + firstLine - 1),
      lineDecorationsWidth: 16,
    });
    return () => {
      view.dispose();
      model.dispose();
    };
  }, [label, text, path, firstLine]);
  return <div ref={parent} className={styles.editor} />;
}
