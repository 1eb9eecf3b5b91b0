import type { ReactNode } from 'react';
import type { ApprovalPreview } from '#shared/events/index.ts';
import type { Approval } from '#shared/session/wait.ts';
import { listedParts, reasonBeyondParts, visible } from '#shared/wording/approval.ts';
import { useWorkspace } from '../../state/layout-store.ts';
import { DiffView } from '../../ui/diff-view.tsx';
import { Output, Well } from '../parts/output.tsx';
import styles from './dock.module.css';

/** What is wanted, exactly, and why it has to ask. */
export function ApprovalDetails({ approval }: { approval: Approval }): ReactNode {
  const parts = listedParts(approval.preview);
  return (
    <>
      <Preview preview={approval.preview} />
      <Concern text={reasonBeyondParts(approval)} />
      {parts.length > 0 && (
        <ul className={styles.parts} aria-label="Its parts">
          {parts.map(({ text, concern }, index) => (
            <li key={index} data-asks={concern !== undefined}>
              <code>{visible(text)}</code> <Concern text={concern ?? 'Needs no approval.'} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Preview({ preview }: { preview: ApprovalPreview }): ReactNode {
  const workspace = useWorkspace();
  switch (preview.kind) {
    case 'read':
      return <Output>{visible(preview.path)}</Output>;
    case 'write':
      return (
        <>
          <code>{visible(preview.path)}</code>
          <Well>
            <DiffView diff={visible(preview.diff)} />
          </Well>
        </>
      );
    case 'input':
      return (
        <>
          <Output>{visible(preview.text)}</Output>
          <Fact lead="Into" code={preview.command} />
        </>
      );
    case 'host':
      return (
        <>
          <Output>{visible(`${preview.host}:${preview.port}`)}</Output>
          <Fact lead="For" code={preview.command} />
        </>
      );
    case 'mcp':
      return (
        <>
          <code>{visible(preview.tool)}</code>
          <Output>{visible(JSON.stringify(preview.arguments, null, 2))}</Output>
        </>
      );
    case 'command':
      return (
        <>
          <Output>{visible(preview.command)}</Output>
          {preview.cwd !== workspace && <Fact lead="In" code={preview.cwd} />}
          {Object.entries(preview.outside?.variables ?? {}).map(([name, value]) => (
            <Fact key={name} lead="With" code={`${name}=${value}`} />
          ))}
          {preview.outside && (
            <p>
              <strong>The agent’s reason:</strong> {visible(preview.outside.reason)}
            </p>
          )}
        </>
      );
  }
}

function Fact({ lead, code }: { lead: string; code: string }): ReactNode {
  return (
    <p>
      {lead} <code>{visible(code)}</code>
    </p>
  );
}

/** The rules quote commands between backticks. */
function Concern({ text }: { text: string }): ReactNode {
  const pieces = visible(text).split(/`([^`]+)`/);
  return text && <p>{pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</p>;
}
