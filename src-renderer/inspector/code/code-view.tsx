import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import styles from './editors.module.css';
import { createModel, editor, readingOptions } from './monaco.ts';

interface CodeViewProps {
  label: string;
  text: string;
  /** Decides the colouring. */
  path?: string;
  /** The number of the first line. Without it, lines are not numbered. */
  firstLine?: number;
  /** Each new one takes the focus, and marks its line. */
  goTo?: { line?: number };
  onCursor?(line: number): void;
}

/** Read-only text of any length. It fills its parent, a flex column. */
export function CodeView({ label, text, path, firstLine, goTo, onCursor }: CodeViewProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<editor.IStandaloneCodeEditor>(undefined);
  const reportCursor = useEffectEvent((line: number) => onCursor?.(line));

  useEffect(() => {
    if (!parent.current) return undefined;
    const model = createModel(text, path);
    const created = editor.create(parent.current, {
      ...readingOptions,
      model,
      ariaLabel: label,
      padding: { top: 8, bottom: 8 },
      lineNumbers: firstLine === undefined ? 'off' : (line) => String(line + firstLine - 1),
      lineDecorationsWidth: 16,
    });
    created.onDidChangeCursorPosition(({ position }) => reportCursor(position.lineNumber));
    view.current = created;
    return () => {
      created.dispose();
      model.dispose();
    };
  }, [label, path, firstLine]);

  // The reader keeps their place when the text changes under them.
  useEffect(() => {
    const shown = view.current;
    if (!shown || shown.getValue() === text) return;
    const place = shown.saveViewState();
    shown.setValue(text);
    shown.restoreViewState(place);
  }, [text]);

  useEffect(() => {
    const shown = view.current;
    if (!shown || !goTo) return undefined;
    shown.focus();
    const { line } = goTo;
    if (!line) return undefined;
    shown.setPosition({ lineNumber: line, column: 1 });
    shown.revealLineInCenter(line, editor.ScrollType.Immediate);
    const range = { startLineNumber: line, startColumn: 1, endLineNumber: line, endColumn: 1 };
    const options = { isWholeLine: true, className: styles.sought, marginClassName: styles.sought };
    const mark = shown.createDecorationsCollection([{ range, options }]);
    return () => mark.clear();
  }, [goTo]);
  return <div ref={parent} className={styles.editor} />;
}
