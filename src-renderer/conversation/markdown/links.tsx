import type { ComponentProps, ReactNode } from 'react';
import type { ExtraProps } from 'react-markdown';
import { isWebAddress } from '#shared/web-address.ts';
import { mentionsIn, placeOf } from '../../state/file-mentions.ts';
import { useWorkspace } from '../../state/layout-store.ts';
import { useQuery } from '../../state/use-query.ts';
import { FileLink, LinkedText, useFile } from '../../ui/file-link.tsx';
import { Link } from '../../ui/link.tsx';
import { Picture } from '../../ui/picture.tsx';
import styles from './markdown.module.css';

// What a model's text may point at: the web, which is never loaded, and the workspace's files.

type Element = NonNullable<ExtraProps['node']>;

/** A rehype plugin. It puts each text or code that may name a file into a `span`, for `Mentions` to draw. */
export function markMentions(): (tree: Element) => void {
  function mark(parent: Element): void {
    parent.children = parent.children.map((child) => {
      const isCode = child.type === 'element' && child.tagName === 'code';
      if (isCode || (child.type === 'text' && mentionsIn(child.value).length > 0)) {
        return { type: 'element', tagName: 'span', properties: {}, children: [child] };
      }
      if (child.type === 'element' && !['a', 'pre'].includes(child.tagName)) mark(child);
      return child;
    });
  }
  return mark;
}

export function Mentions({ node }: ExtraProps): ReactNode {
  const [child] = node?.children ?? [];
  const [content] = child?.type === 'element' ? child.children : [child];
  const text = content?.type === 'text' ? content.value : '';
  if (child?.type === 'text') return <LinkedText text={text} />;
  // As a whole, code may name a file that prose could not: `Makefile`, or `my notes.md`.
  const { path, line } = placeOf(text);
  return (
    <code>
      <FileLink path={path} line={line} otherwise={<LinkedText text={text} />}>
        {text}
      </FileLink>
    </code>
  );
}

export function Anchor({ href = '', children, node }: ComponentProps<'a'> & ExtraProps): ReactNode {
  if (isWebAddress(href)) return <Link href={href}>{children}</Link>;
  // A footnote stands right under its text, so it needs no way back.
  if (node && 'dataFootnoteBackref' in node.properties) return null;
  if (href.startsWith('#')) return children;
  const { path, line } = placeOf(decoded(href));
  // `README.md#install` is still README.md.
  return (
    <FileLink path={path.replace(/#[^/]*$/, '')} line={line}>
      {children}
    </FileLink>
  );
}

export function Image({ src = '', alt }: ComponentProps<'img'>): ReactNode {
  const workspace = useWorkspace();
  const path = useFile(isWebAddress(src) ? undefined : placeOf(decoded(src)).path);
  const file = useQuery('file.read', workspace && path ? { workspace, path } : null).data;
  const label = alt ? `Image: ${alt}` : 'Image';
  // Loading a remote image would tell its server what the model put into the address.
  if (!path) return <Link href={src}>{label}</Link>;
  const isDrawing = file?.kind === 'text' && /\.svg$/i.test(path);
  const picture = isDrawing ? { data: file.text, mime: 'image/svg+xml' } : file?.kind === 'image' && file;
  return (
    <FileLink path={path}>
      {picture ? <Picture data={picture.data} mime={picture.mime} alt={alt || path} className={styles.image} /> : label}
    </FileLink>
  );
}

/** Markdown hands over `my notes.md` as `my%20notes.md`. */
function decoded(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    // A `%` that begins no escape is part of the name.
    return address;
  }
}
