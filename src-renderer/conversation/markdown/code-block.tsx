import { memo, type ReactNode } from 'react';
import { CopyButton } from '../parts/copy-button.tsx';
import { Scrollable } from '../parts/output.tsx';
import { type ColouredLine, useColouredLines } from './highlight.ts';
import styles from './markdown.module.css';

/** Lines are plain until their colours arrive, at the same size, so nothing moves. */
export function CodeBlock({ code, language }: { code: string; language: string }): ReactNode {
  const coloured = useColouredLines(code, language);
  return (
    <div className={styles.code}>
      <div className={styles.codeBar}>
        {language}
        <CopyButton label="Copy the code" text={code} />
      </div>
      <Scrollable>
        <pre>
          {code.split('\n').map((text, index) => (
            <Line key={index} text={text} line={coloured[index]?.text === text ? coloured[index] : undefined} />
          ))}
        </pre>
      </Scrollable>
    </div>
  );
}

const Line = memo(({ text, line }: { text: string; line?: ColouredLine }) => (
  <div>
    {line?.tokens.map(({ offset, content, color }) =>
      color === 'var(--code-foreground)' ? (
        content
      ) : (
        <span key={offset} style={{ color }}>
          {content}
        </span>
      ),
    ) ?? text}
    {text === '' && <br />}
  </div>
));
