import { memo, type ReactNode } from 'react';
import { LinkedText } from '../../ui/file-link.tsx';
import { Scrollable } from '../../ui/scrollable.tsx';
import { CopyButton } from '../parts/copy-button.tsx';
import { type ColouredLine, useColouredLines } from './highlight.ts';
import styles from './markdown.module.css';

/** Lines are plain until their colours arrive, at the same size, so nothing moves. */
export function CodeBlock({ code, language }: { code: string; language: string }): ReactNode {
  const coloured = useColouredLines(code, language);
  // A block with no language is usually output, such as a stack trace.
  const isPlain = ['', 'text', 'txt', 'log'].includes(language);
  return (
    <div className={styles.code}>
      <div className={styles.codeBar}>
        {language}
        <CopyButton label="Copy the code" text={code} />
      </div>
      <Scrollable>
        <pre>
          {code.split('\n').map((text, index) => (
            <Line
              key={index}
              text={text}
              isLinked={isPlain}
              line={coloured[index]?.text === text ? coloured[index] : undefined}
            />
          ))}
        </pre>
      </Scrollable>
    </div>
  );
}

const Line = memo(({ text, line, isLinked }: { text: string; line?: ColouredLine; isLinked: boolean }) => (
  <div>
    {line?.tokens.map(({ offset, content, color }) =>
      color === 'var(--code-foreground)' ? (
        content
      ) : (
        <span key={offset} style={{ color }}>
          {content}
        </span>
      ),
    ) ?? (isLinked ? <LinkedText text={text} /> : text)}
    {text === '' && <br />}
  </div>
));
