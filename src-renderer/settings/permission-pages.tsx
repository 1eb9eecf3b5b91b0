import { FolderOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { BelayError } from '#shared/errors.ts';
import { ruleProblem, type Settings } from '#shared/settings.ts';
import { describeSandbox, modeOptions } from '#shared/wording/modes.ts';
import { useGitStatus } from '../git/git-store.ts';
import { call } from '../state/connection.ts';
import { useFieldDraft } from '../state/drafts.ts';
import { chooseFolder, useFolderName } from '../state/folders.ts';
import { useProject } from '../state/layout-store.ts';
import { useSession } from '../state/session-store.ts';
import { changeSetting } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { TextField } from '../ui/fields.tsx';
import { Select } from '../ui/menu.tsx';
import { EmptyState } from '../ui/states.tsx';
import { SavedChoice, SavedField, Section } from './controls.tsx';
import styles from './settings.module.css';

type RuleKind = 'allow' | 'deny';
const ruleKinds: { value: RuleKind; label: string }[] = [
  { value: 'allow', label: 'Always allow' },
  { value: 'deny', label: 'Never allow' },
];

export function PermissionsPage({ settings }: { settings: Settings }): ReactNode {
  const folderName = useFolderName();
  const sandbox = useQuery('sandbox.status', {}).data;
  const withRules = Object.entries(settings.workspaces).filter(([, { allow, deny }]) => allow.length + deny.length > 0);
  return (
    <>
      <SavedChoice label="Mode for new sessions" path={['mode']} value={settings.mode} options={modeOptions(sandbox)} />
      {sandbox && <p className={styles.help}>{describeSandbox(sandbox)}</p>}
      <SessionRules />
      <Section
        title="Saved rules"
        text={
          withRules.length > 0 ? undefined : 'None yet. When you allow a command for good, its rule is listed here.'
        }
      >
        {withRules.map(([workspace]) => (
          <div key={workspace}>
            <p className={styles.help} title={workspace}>
              {folderName(workspace)}
            </p>
            <Rules settings={settings} workspace={workspace} />
          </div>
        ))}
      </Section>
    </>
  );
}

export function ProjectPage({ settings }: { settings: Settings }): ReactNode {
  const workspace = useProject();
  const isInGit = Boolean(useGitStatus());
  const inEffect = useQuery('project.settings', workspace ? { path: workspace } : null, settings).data;
  if (!workspace) {
    return (
      <EmptyState icon={FolderOpen} action={<Button onClick={() => attempt(chooseFolder())}>Open a folder</Button>}>
        Each folder has its own check command and rules.
      </EmptyState>
    );
  }
  const own = settings.workspaces[workspace];
  const lentCheck = !own?.checkCommand && inEffect?.checkCommand;
  return (
    <>
      <p className={styles.help}>These apply to {workspace}.</p>
      <SavedField
        label="Check command"
        path={['workspaces', workspace, 'checkCommand']}
        value={own?.checkCommand}
        placeholder={lentCheck ? `From an enclosing folder: ${lentCheck}` : 'None. For example: npm test'}
        hint="Belay runs it before it calls the work done. A failure sends the agent back to work."
      />
      {isInGit && (
        <SavedField
          label="Worktree set-up command"
          path={['workspaces', workspace, 'setupCommand']}
          value={own?.setupCommand}
          placeholder="None. For example: npm ci"
          hint="It runs once in each new worktree, with your own rights, before the agent starts."
        />
      )}
      <Section
        title="Rules"
        text="A command rule lets the command run outside the sandbox too, with any code that the agent wrote for it, unless it begins with “sandboxed:”. host:NAME and folder:/PATH open the sandbox that far."
      >
        <Rules settings={settings} workspace={workspace} />
        {ruleKinds.flatMap(({ value: kind, label }) =>
          inEffect?.[kind]
            .filter((rule) => !own?.[kind].includes(rule))
            .map((rule) => (
              <div key={kind + rule} className={styles.item}>
                <code>{rule}</code>
                <small>{label}, from an enclosing folder</small>
              </div>
            )),
        )}
        <NewRule workspace={workspace} />
      </Section>
    </>
  );
}

function SessionRules(): ReactNode {
  const id = useSession((session) => session.id);
  const rules = useSession(({ state }) => state.rules);
  if (!id || !rules?.length) return null;
  return (
    <Section title="Rules of this session">
      <div>
        {rules.map((rule) => (
          <RuleRow key={rule} rule={rule} label="Allow" onRevoke={() => call('session.revokeRule', { id, rule })} />
        ))}
      </div>
    </Section>
  );
}

function Rules({ settings, workspace }: { settings: Settings; workspace: string }): ReactNode {
  const rows = ruleKinds.flatMap(({ value: kind, label }) =>
    settings.workspaces[workspace]?.[kind].map((rule) => (
      <RuleRow
        key={kind + rule}
        rule={rule}
        label={ruleProblem(rule, kind) ? `${label}, each word as it is written` : label}
        onRevoke={() => changeRules(workspace, kind, (rules) => rules.filter((other) => other !== rule))}
      />
    )),
  );
  return rows.some(Boolean) && <div>{rows}</div>;
}

function RuleRow({ rule, label, onRevoke }: { rule: string; label: string; onRevoke(): Promise<unknown> }): ReactNode {
  return (
    <div className={styles.item}>
      <code>{rule}</code>
      <small>{label}</small>
      <Button size="small" aria-label={`Revoke ${rule}`} onClick={() => attempt(onRevoke())}>
        Revoke
      </Button>
    </div>
  );
}

function NewRule({ workspace }: { workspace: string }): ReactNode {
  const [kind, setKind] = useFieldDraft<RuleKind>('rule-kind', 'allow', { owner: workspace });
  const [text, setText] = useFieldDraft('rule', '', { owner: workspace });
  const rule = text.trim();

  async function save(): Promise<void> {
    const problem = ruleProblem(rule, kind);
    if (problem) throw new BelayError('BadRequest', problem);
    await changeRules(workspace, kind, (rules) => [...new Set([...rules, rule])]);
    setText(undefined);
  }
  const add = (): unknown => rule && attempt(save());

  return (
    <div className={styles.row}>
      <Select label="Kind of rule" value={kind} options={ruleKinds} onChange={setKind} />
      <TextField
        aria-label="New rule"
        placeholder="For example: npm test, host:pypi.org or mcp.server.tool"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onEnter={add}
      />
      <Button disabled={!rule} onClick={add}>
        Add
      </Button>
    </div>
  );
}

/** Starts from the file as it is now, because a session or the CLI may have saved a rule meanwhile. */
async function changeRules(workspace: string, kind: RuleKind, change: (rules: string[]) => string[]): Promise<void> {
  const { workspaces } = await call('settings.get', {});
  await changeSetting(['workspaces', workspace, kind], change(workspaces[workspace]?.[kind] ?? []));
}
