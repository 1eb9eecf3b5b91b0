import { Square, SquareCheck } from 'lucide-react';
import { memo, type ReactNode, useDeferredValue } from 'react';
import ReactMarkdown, { type Components, type ExtraProps } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import remend from 'remend';
import { Scrollable } from '../../ui/scrollable.tsx';
import { hasFence, splitBlocks } from './blocks.ts';
import { CodeBlock } from './code-block.tsx';
import { Anchor, Image, Mentions, markMentions } from './links.tsx';
import styles from './markdown.module.css';

const remarkPlugins = [remarkGfm];
const rehypePlugins = [markMentions];
/** `Anchor` and `Image` put no address on the page unchecked. The default would take `a.js:12` for a protocol. */
const keepAddress = (address: string): string => address;
const components: Components = {
  a: Anchor,
  img: Image,
  span: Mentions,
  input: ({ checked }) => (checked ? <SquareCheck aria-label="Done" /> : <Square aria-label="To do" />),
  table: ({ children }) => (
    <Scrollable>
      <table>{children}</table>
    </Scrollable>
  ),
  pre: Fence,
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => [tag, Heading])),
};

/** A model's text. HTML in it is shown as text. */
export function Markdown({ text, streaming }: { text: string; streaming?: boolean }): ReactNode {
  // Deferred, so that a keystroke can come between any two blocks.
  const shown = useDeferredValue(text);
  const blocks = splitBlocks(shown);
  return (
    <div className={styles.markdown}>
      {blocks.map((block, index) => {
        // Code has no emphasis to close, and an open fence reads well as it is.
        const isUnfinished = streaming && index === blocks.length - 1 && !hasFence(block);
        return (
          <Block key={index} text={isUnfinished ? remend(block, { linkMode: 'text-only', katex: false }) : block} />
        );
      })}
    </div>
  );
}

const Block = memo(({ text }: { text: string }) => (
  <ReactMarkdown
    remarkPlugins={remarkPlugins}
    rehypePlugins={rehypePlugins}
    urlTransform={keepAddress}
    components={components}
  >
    {text}
  </ReactMarkdown>
));

/** Models pick levels at will, so to a screen reader each is one step below the session's title. */
function Heading({ node, children }: ExtraProps & { children?: ReactNode }): ReactNode {
  return <h2 data-level={node?.tagName}>{children}</h2>;
}

function Fence({ node }: ExtraProps): ReactNode {
  const [code] = node?.children ?? [];
  if (code?.type !== 'element') return null;
  const [text] = code.children;
  const language = String(code.properties.className ?? '').replace('language-', '');
  return <CodeBlock code={text?.type === 'text' ? text.value.replace(/\n$/, '') : ''} language={language} />;
}
