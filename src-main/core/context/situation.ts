import { count, oneLine } from '#shared/format.ts';
import { isExploration } from '#shared/session/exploration.ts';
import type { Mode } from '#shared/settings.ts';
import { readWorkingTree } from '../git/uncommitted.ts';
import type { Session } from '../log/session.ts';
import { repositoryTop } from '../workspace/dot-git.ts';
import type { Context } from './context.ts';

const listedFiles = 30;
const loggedFiles = 500;

/** What the model may do. */
const modes: Record<Mode, string> = {
  'read-only': 'Mode: read-only. Edits, and commands that could change anything, are refused.',
  ask: 'Mode: ask. The user approves each edit, and each command that could change anything.',
  edit: 'Mode: edit. Edits in the workspace run at once. The user approves commands that could change anything.',
  full: 'Mode: full. Every call runs at once, and nobody checks it first.',
};

const confined =
  'Commands run in a sandbox. It hides all but the workspace, the system and the toolchains, and has a /tmp of its own, which the user does not see.';
const sandboxedModes: Record<Exclude<Mode, 'full'>, string> = {
  'read-only': `Mode: read-only. Edits are refused, and commands can write only to $TMPDIR. ${confined}`,
  ask: `${modes.ask} ${confined}`,
  edit: `Mode: edit. Edits in the workspace and commands run at once. ${confined}`,
};

const planning =
  'You are planning, so nothing can be changed. Read what you need, ask what only the user can decide, and end by calling plan.';

/** Tells the model the date, the mode and the state of the repository, if they are not as it was last told. */
export async function tellSituation(
  session: Session,
  context: Context,
  { mode, sandboxed }: { mode: Mode; sandboxed: boolean },
  signal: AbortSignal,
): Promise<void> {
  const { workspace } = session.state;
  const top = repositoryTop(workspace);
  const status = top ? await readWorkingTree(workspace, top, signal) : undefined;
  signal.throwIfAborted();
  // A file that held the user's work still does after the agent has edited it.
  const uncommitted = (status?.uncommitted ?? [])
    .filter((path) => context.situation?.uncommitted.includes(path) || !changedByAgent(context, path))
    .slice(0, loggedFiles);
  const staged = uncommitted.filter((path) => status?.staged.includes(path));

  const hosts = isExploration(session.state.id) ? 'They can reach no other host.' : 'Another host needs approval.';
  const rules = sandboxed && mode !== 'full' ? `${sandboxedModes[mode]} ${hosts}` : modes[mode];
  const lines = [
    `Today is ${new Date().toDateString()}.`,
    session.state.planning ? planning : rules,
    !top && 'The workspace is not in a git repository.',
    top && !status && 'Git gave no status, so look for uncommitted work before you change the repository.',
    status &&
      `Git: ${status.branch ? `on branch ${status.branch}` : 'HEAD is detached'}. ${describeFiles(uncommitted)}`,
    staged.length > 0 &&
      `They have staged ${listFiles(staged)}, which a plain git commit would take along. To leave that out, use git commit -- FILES, and then git add FILES in case a hook changed them.`,
  ];
  const text = session.secrets.redact(`[${lines.filter(Boolean).join('\n')}]`);
  if (text !== context.situation?.text) session.append('situation', { text, mode, uncommitted });
}

/** Git names an untracked folder, and not the files in it. */
function changedByAgent({ ledger }: Context, path: string): boolean {
  if (ledger.leftOut.has(path.replace(/\/$/, ''))) return true;
  if (!path.endsWith('/')) return Boolean(ledger.files.get(path)?.changes);
  return [...ledger.files].some(([file, { changes }]) => changes > 0 && file.startsWith(path));
}

function describeFiles(paths: string[]): string {
  if (paths.length === 0) return 'Apart from any files that you have changed, nothing is uncommitted.';
  return `The user has uncommitted work in: ${listFiles(paths)}.`;
}

function listFiles(paths: string[]): string {
  const others = paths.length - listedFiles;
  const more = others > 0 ? ` and ${paths.length === loggedFiles ? 'many others' : count(others, 'other')}` : '';
  const names = paths.slice(0, listedFiles).map((path) => oneLine(path, 120));
  return `${names.join(', ')}${more}`;
}
