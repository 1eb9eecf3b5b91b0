import { ShieldQuestion } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import type { Decision } from '#shared/api/sessions.ts';
import type { CommandId } from '#shared/commands.ts';
import { isGrant } from '#shared/grants.ts';
import type { Approval as Asked } from '#shared/session/wait.ts';
import { ruleProblem } from '#shared/settings.ts';
import { approvalTitle, reachOfRules, visible } from '#shared/wording/approval.ts';
import { shortcutLabel, useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { focusComposer, useFieldDraft } from '../../state/drafts.ts';
import { useSessionId } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { TextField } from '../../ui/fields.tsx';
import { ApprovalDetails } from './approval-details.tsx';
import styles from './dock.module.css';
import { Panel } from './panel.tsx';

/** What the user is editing before it is saved: the rules, or a folder for the sandbox. */
interface Grant {
  kind: 'rules' | 'folder';
  lines: string[];
}

export function Approval({ approval }: { approval: Asked }): ReactNode {
  const { call_id: callId, preview, rules } = approval;
  const id = useSessionId();
  const panel = useRef<HTMLElement>(null);
  const [reason, setReason] = useFieldDraft(`denial:${callId}`, '');
  const [grant, setGrant] = useFieldDraft<Grant | undefined>(`grant:${callId}`, undefined);
  const [isBusy, run] = useAction();
  const folders = preview.kind === 'command' ? preview.outside?.folders : undefined;
  const reach = reachOfRules(approval);

  async function decide(decision: Omit<Decision, 'callId'>): Promise<void> {
    if (isBusy || !(await run(call('session.decide', { id, callId, ...decision })))) return;
    setReason(undefined);
    setGrant(undefined);
    focusComposer();
  }
  const deny = (): Promise<void> => decide({ approved: false, reason: reason.trim() || undefined });
  const allow = (): Promise<void> => decide({ approved: true });
  function save(always: Decision['always']): Promise<void> {
    const edited = grant?.kind === 'folder' ? { folder: grant.lines.join('').trim() } : { rules: grant?.lines };
    return decide({ approved: true, always, ...edited });
  }
  const typedRules = grant?.kind === 'rules' ? grant.lines.filter((line) => line.trim() && !rules.includes(line)) : [];
  const problem = typedRules.map((rule) => ruleProblem(rule.trim(), 'allow')).find(Boolean);
  const canSave = grant ? !problem && grant.lines.some((line) => line.trim()) : rules.length > 0;

  // The panel and not a button, so that the next key approves nothing.
  useCommand('approval.focus', () => panel.current?.focus());
  useCommand('approval.allow', allow, !grant);
  useCommand('approval.session', () => save('session'), canSave);
  useCommand('approval.deny', deny);

  const forSession = (
    <Button disabled={isBusy || !canSave} title={shortcutLabel('approval.session')} onClick={() => save('session')}>
      For this session
    </Button>
  );
  const actions = grant ? (
    <>
      <Button onClick={() => setGrant(undefined)}>Back</Button>
      {forSession}
      <Button key="save" variant="primary" disabled={isBusy || !canSave} onClick={() => save('project')}>
        For this project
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
      {folders && (
        <Button disabled={isBusy} onClick={() => setGrant({ kind: 'folder', lines: [folders[0] ?? ''] })}>
          Give a folder…
        </Button>
      )}
      {canSave && (
        <Button disabled={isBusy} onClick={() => setGrant({ kind: 'rules', lines: rules })}>
          Always…
        </Button>
      )}
      {canSave && forSession}
      <Button variant="primary" disabled={isBusy} onClick={allow}>
        Allow once
      </Button>
    </>
  );
  const chords = (
    <span className={styles.chords}>
      {!grant && <Chord command="approval.allow">allow</Chord>}
      {canSave && <Chord command="approval.session">session</Chord>}
      <Chord command="approval.deny">deny</Chord>
    </span>
  );
  return (
    <Panel ref={panel} icon={ShieldQuestion} title={approvalTitle(preview)} aside={chords} actions={actions}>
      <ApprovalDetails approval={approval} />
      {grant && <GrantEditor grant={grant} reach={reach} problem={problem} onChange={setGrant} />}
      {!grant && rules.length > 0 && (
        <p className={styles.rules}>
          The rule would be{' '}
          {rules.map((rule) => (
            <code key={rule}>{visible(rule)}</code>
          ))}
          {reach && <br />}
          {reach}
        </p>
      )}
    </Panel>
  );
}

function Chord({ command, children }: { command: CommandId; children: string }): ReactNode {
  return (
    <span>
      <kbd>{shortcutLabel(command)}</kbd> {children}
    </span>
  );
}

interface EditorProps {
  grant: Grant;
  reach: string | undefined;
  problem: string | undefined;
  onChange(grant: Grant): void;
}

function GrantEditor({ grant, reach, problem, onChange }: EditorProps): ReactNode {
  const isFolder = grant.kind === 'folder';
  return (
    <div className={styles.grant}>
      <p>
        {isFolder
          ? 'The command stays in the sandbox, which gets this folder. Undo does not cover it. End it with :read to allow reading only.'
          : grant.lines.some(isGrant)
            ? 'Commands may connect to these hosts until you revoke that in Settings.'
            : grant.lines.some((line) => line.startsWith('page:'))
              ? 'The agent may click and type on that server’s pages until you revoke that in Settings.'
              : `Until you revoke it in Settings, a rule allows every command that begins with its words. After “exact:” it allows that command alone. ${reach ?? ''}`}
      </p>
      {grant.lines.map((line, index) => (
        <TextField
          key={index}
          autoFocus={index === 0}
          aria-label={isFolder ? 'Folder to give' : `Rule to save${index > 0 ? ` (${index + 1})` : ''}`}
          value={line}
          onChange={({ target }) => onChange({ ...grant, lines: grant.lines.with(index, target.value) })}
        />
      ))}
      {problem && <p role="alert">{visible(problem)}</p>}
    </div>
  );
}
