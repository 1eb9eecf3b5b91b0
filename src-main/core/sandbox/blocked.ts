import { dirname, relative, resolve } from 'node:path';
import { oneLine } from '#shared/format.ts';
import { entryAt, type Mount, mountAt } from './mounts.ts';

// The system does not say that a sandbox made a command fail. So this reads the command's own error messages.

export interface Attempt {
  command: string;
  output: string;
  cwd: string;
  home: string;
  mounts: Mount[];
  /** What is read-only for its hard links. */
  linked: string[];
  readOnly: boolean;
  /** The secret variables that it did not get. */
  withheld: string[];
}

const howToAsk =
  'If it is needed, run the command again with outside_sandbox set to the reason, and the user is asked.';
const refusedWrite = /read-only file system|device or resource busy|resource busy or locked|operation not permitted/i;
const missing =
  /no such file|not found|ENOENT|cannot (find|connect|access|open)|can't (open|cd)|does not exist|nonexistent|permission denied|operation not permitted/i;
const noNetwork =
  /network is unreachable|ENETUNREACH|EAI_AGAIN|could not resolve host|failure in name resolution|name or service not known/i;
/** What signing, ssh and a private remote say without the user's keys */
const noKeys =
  /failed to sign|couldn't load public key|could not read (username|password)|cannot connect to the docker/i;
/** Git goes on after these, and may even succeed. */
const halfCheckout = /^error: unable to (unlink old|create file) /m;
/** Husky sets git's hooks path again after every install. That is no reason to install outside the sandbox. */
const huskyInInstall = /(prepare\$|^>|^\$) husky\b/m;
const configLock = /could not lock config file/;
const huskyRemark =
  "Husky could not write git's config, which the sandbox protects. The install does not depend on that.";
/** `/etc/x`, `~/x`, `$HOME/x` and `../x`, also in `unix:///run/x` */
const pathInText = /(?<![\w.~/-])(?:~|\$HOME|\.\.)?\/[^\s'"`:,;()<>|&’]+/g;

export function explainBlocks(attempt: Attempt): string[] {
  const { command, output, readOnly, withheld } = attempt;
  const lines = output.split('\n');
  const isHusky = huskyInInstall.test(output);
  const refused = lines.filter((line) => refusedWrite.test(line) && !(isHusky && configLock.test(line)));
  const absent = lines.filter((line) => missing.test(line));
  const hidden = absent.length > 0 ? hiddenPathsIn([...absent, command].join('\n'), attempt) : [];
  const variables = withheld.filter((name) => `${command}\n${output}`.includes(name));
  const facts = [
    refused.length > 0 && describeWrite(refused.join('\n'), readOnly),
    refused.length > 0 && describeLinked(attempt),
    refused.length > 0 &&
      halfCheckout.test(output) &&
      'Git has left the files that it names as they were, so they now look edited. Do not commit them: bring them up to date with git restore.',
    hidden.length > 0 &&
      `The sandbox hides ${hidden
        .slice(0, 3)
        .map((path) => oneLine(path, 200))
        .join(', ')}, and all else outside the workspace but the system and toolchains.`,
    noNetwork.test(output) &&
      'The sandbox blocks direct connections to other hosts. Only programs that use HTTPS_PROXY get through.',
    noKeys.test(output) && "The sandbox hides the user's keys and sockets.",
    variables.length > 0 && `The sandbox withholds the variable ${variables.join(', ')}.`,
  ].filter(Boolean);
  if (facts.length === 0) return isHusky && configLock.test(output) ? [huskyRemark] : [];
  return [[...facts, readOnly ? 'The session is read-only, so tell the user what is needed.' : howToAsk].join(' ')];
}

export function explainSetAside(paths: string[]): string[] {
  if (paths.length === 0) return [];
  return [
    `The sandbox blocked ${paths.join(', ')}, which would take effect outside it, and added ".blocked" to the name. ${howToAsk}`,
  ];
}

export function explainCheckout(paths: string[]): string {
  const names = oneLine(paths.slice(0, 5).join(', '), 300) + (paths.length > 5 ? ' and others' : '');
  return `Nothing was run. Git would have to change ${names}, which the sandbox protects, and would stop half-way. ${howToAsk}`;
}

export function explainRestored(names: string[]): string[] {
  if (names.length === 0) return [];
  return [
    `Part of the repository was deleted or overwritten while this ran, perhaps by a git hook, and the sandbox put back ${oneLine(names.join(', '), 300)}. Look at git status and git log, and tell the user before you run it again.`,
  ];
}

/** For a command that has no way to see the jobs, since they were started in another place. */
export function explainUnseenJobs(command: string): string[] {
  if (!/(^|[;&|(\n]|xargs)\s*(p?kill|killall|pgrep|ps|jobs|lsof|fuser)\b/.test(command)) return [];
  return ['The sandbox hides a job that is still running from this command. List or stop it with the process tool.'];
}

function describeWrite(errors: string, readOnly: boolean): string {
  if (readOnly) return 'The sandbox blocked a write: only $TMPDIR can be written.';
  if (/\.git\b|config file/.test(errors) && !errors.includes('leading directories')) {
    return "The sandbox blocked a write to .git. Only a command that itself calls git to write can change it, and git's config and hooks stay read-only.";
  }
  return 'The sandbox blocked a write. Only the workspace and $TMPDIR can be written, apart from hooks, agent settings and files too large to undo.';
}

function describeLinked({ linked, cwd }: Attempt): string | undefined {
  if (linked.length === 0) return undefined;
  const names = oneLine(
    linked
      .slice(0, 3)
      .map((path) => relative(cwd, path))
      .join(', '),
    300,
  );
  return `It also protects what has hard links to files outside, such as ${names}. A command of only rm, mv, sed -i or git can replace those, and an install such as pnpm install or uv sync can change packages.`;
}

/** The paths that lie in something which exists on the machine and not in the sandbox. */
function hiddenPathsIn(text: string, { cwd, home, mounts }: Attempt): string[] {
  const named = (text.match(pathInText) ?? []).slice(0, 100);
  const paths = named.map((path) => resolve(cwd, path.replace(/^(~|\$HOME)/, home).replace(/(?<=\w)\.$/, '')));
  const isHidden = (path: string): boolean => {
    const mount = mountAt(mounts, path);
    return (
      !/^\/(dev|proc)\b|^\/$/.test(path) &&
      (!mount ||
        mount.access === 'hide' ||
        (mount.access === 'write' && mount.source !== undefined && path !== mount.path))
    );
  };
  const nearest = (path: string): string => (entryAt(path) ? path : nearest(dirname(path)));
  return [...new Set(paths)].filter((path) => isHidden(path) && isHidden(nearest(path)));
}
