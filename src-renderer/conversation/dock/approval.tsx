import { ShieldQuestion } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import type { ApprovalPreview, Data } from '#shared/events/index.ts';
import { useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { focusComposer, useFieldDraft } from '../../state/drafts.ts';
import { useWorkspace } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { Button } from '../../ui/button.tsx';
import { DiffView } from '../../ui/diff-view.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Output, Well } from '../parts/output.tsx';
import { useAction } from '../parts/use-action.ts';
import styles from './dock.module.css';
import { Panel } from './panel.tsx';

const titles: Record<ApprovalPreview['kind'], string> = {
  read: 'Read this file?',
  write: 'Make this change?',
  command: 'Run this command?',
  input: 'Type this into the running command?',
  host: 'Allow this connection?',
  mcp: 'Call this tool?',
};

export function Approval({ request }: { request: Data<'approval_requested'> }): ReactNode {
  const { call_id: callId, reason: concern, preview, rules } = request;
  const id = useSessionId();
  const panel = useRef<HTMLElement>(null);
  const [reason, setReason] = useFieldDraft(`denial:${callId}`, '');
  const [showsRules, setShowsRules] = useState(false);
  const [isBusy, run] = useAction();
  // The panel and not a button, so that the next key approves nothing.
  useCommand('approval.focus', () => panel.current?.focus());

  async function decide(decision: { approved: boolean; saveRules?: boolean; reason?: string }): Promise<void> {
    if (isBusy || !(await run(call('session.decide', { id, callId, ...decision })))) return;
    setReason(undefined);
    focusComposer();
  }
  const deny = (): Promise<void> => decide({ approved: false, reason: reason.trim() || undefined });
  const allow = (): Promise<void> => decide({ approved: true, saveRules: showsRules });

  const actions = showsRules ? (
    <>
      <Button autoFocus onClick={() => setShowsRules(false)}>
        Back
      </Button>
      <Button key="save" variant="primary" disabled={isBusy} onClick={allow}>
        Save and allow
      </Button>
    </>
  ) : (
    <>
      <TextField
        aria-label="Reason for denying"
        placeholder="Why deny? (optional)"
        value={reason}
        onChange={({ target }) => setReason(target.value)}
        onEnter={deny}
      />
      <Button disabled={isBusy} onClick={deny}>
        Deny
      </Button>
      {rules.length > 0 && (
        <Button disabled={isBusy} onClick={() => setShowsRules(true)}>
          Always…
        </Button>
      )}
      <Button variant="primary" disabled={isBusy} onClick={allow}>
        Allow once
      </Button>
    </>
  );
  return (
    <Panel ref={panel} icon={ShieldQuestion} title={titles[preview.kind]} actions={actions}>
      <Preview preview={preview} />
      {showsRules ? <Rules rules={rules} /> : <Concern text={concernBeyond(preview, concern)} />}
    </Panel>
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
          <p>
            Into <code>{visible(preview.command)}</code>
          </p>
        </>
      );
    case 'host':
      return (
        <>
          <Output>{visible(`${preview.host}:${preview.port}`)}</Output>
          <p>
            For <code>{visible(preview.command)}</code>
          </p>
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
          {preview.cwd !== workspace && (
            <p>
              In <code>{visible(preview.cwd)}</code>
            </p>
          )}
          {listedParts(preview).length > 0 && (
            <ul className={styles.parts} aria-label="Its parts">
              {preview.parts.map(({ text, concern }, index) => (
                <li key={index} data-asks={concern !== undefined}>
                  <code>{visible(text)}</code>{' '}
                  <Concern text={concern?.replace(`\`${text}\` `, 'This ') ?? 'Needs no approval.'} />
                </li>
              ))}
            </ul>
          )}
        </>
      );
  }
}

/** A lone part would only repeat the command. */
function listedParts(preview: ApprovalPreview): { concern?: string }[] {
  return preview.kind === 'command' && preview.parts.length > 1 ? preview.parts : [];
}

/** What the reason says that the listed parts do not. */
function concernBeyond(preview: ApprovalPreview, reason: string): string {
  return listedParts(preview)
    .reduce((rest, { concern = '' }) => rest.replace(concern, ''), reason)
    .trim();
}

/** The rules quote commands between backticks. */
function Concern({ text }: { text: string }): ReactNode {
  const pieces = visible(text).split(/`([^`]+)`/);
  return text && <p>{pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</p>;
}

function Rules({ rules }: { rules: string[] }): ReactNode {
  return (
    <>
      <p>
        <strong>{rules.length > 1 ? 'These rules' : 'This rule'} will be saved for this folder.</strong> Matching calls
        then run without asking, until you revoke it in Settings.
      </p>
      <ul className={styles.rules} aria-label="Rules to save">
        {rules.map((rule) => (
          <li key={rule}>
            <code>{visible(rule)}</code>
          </li>
        ))}
      </ul>
    </>
  );
}

/** Spells out the characters that hide or reorder text, so that what is approved is what was read. */
function visible(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}
