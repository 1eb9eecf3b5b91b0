import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { homedir, userInfo } from 'node:os';
import { delimiter, isAbsolute, join, sep } from 'node:path';
import { messageOf } from '#shared/errors.ts';
import { realFolder } from '../settings.ts';

export type Environment = Record<string, string>;

const ownKeys = /^(LLM_API_KEY|DEEPSEEK_API_KEY|DS_KEY|TYPESAFE_API_KEY)$/i;
const essentials =
  /^(PATH|PATHEXT|HOME|USERPROFILE|SystemRoot|ComSpec|(LOCAL)?APPDATA|TMPDIR|TE?MP|XDG_CONFIG_HOME|LANG|LC_\w+)$/i;
const launcherVariables =
  /^(ELECTRON_\w+|CHROME_DESKTOP|CHROME_CRASHPAD_PIPE_NAME|ORIGINAL_XDG_CURRENT_DESKTOP|APPIMAGE|APPDIR|ARGV0|OWD)$/;
/** Belay's terminals are UTF-8. With no locale at all, as after a double-click on macOS, `ls` spells é as octal codes. */
const locale: Environment =
  process.platform === 'win32' ? {} : { LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' };
const loginLimitMs = 5000;
/**
 * Runs its arguments, and hangs up on them after a minute as a closed terminal would. Belay never kills a login shell,
 * not even by dying: a profile that is cut short can leave a lock (pyenv's does) that stalls every later terminal.
 */
const forAMinute = `(trap 'kill $!; exit' TERM; sleep 60 & wait $! && kill -s HUP 0) >/dev/null &
"$@"; code=$?; kill $!; exit $code`;
/** The projects that this process has opened. */
const projects = new Set<string>();
const logins = new WeakMap<NodeJS.ProcessEnv, Promise<Environment>>();

/**
 * The environment for commands and MCP servers. An app that was opened by double-click lacks what the user's profile
 * sets, so `login` asks their shell, once.
 */
export async function childEnvironment(
  env: NodeJS.ProcessEnv,
  { login, onWarning }: { login: boolean; onWarning(message: string): void },
): Promise<Environment> {
  const inherited = usersOwn(env);
  if (login && process.platform !== 'win32' && !logins.has(env)) {
    const asked = loginEnvironment(inherited).catch((error) => {
      onWarning(
        `Your login shell's environment could not be read, so some programs may not be found: ${messageOf(error)}`,
      );
      return inherited;
    });
    logins.set(env, asked);
  }
  return { ...locale, ...((login && (await logins.get(env))) || inherited) };
}

/** For the programs that Belay runs for itself, such as ripgrep and git. It holds no key. */
export function minimalEnvironment(): Environment {
  const kept = Object.entries(usersOwn(process.env)).filter(([name]) => essentials.test(name));
  // On Windows, what these start in turn would otherwise be looked for in the workspace first.
  return withTrustedPath({ ...Object.fromEntries(kept), NoDefaultCurrentDirectoryInExePath: '1' });
}

/** Confined commands can write in `project`, so `withTrustedPath` leaves its folders out from now on. */
export function distrustProgramsIn(project: string): void {
  projects.add(project);
}

/** For a program that runs outside the sandbox and is not the project's own, such as git or one of the user's MCP servers. */
export function withTrustedPath(env: Environment): Environment {
  return env.PATH ? { ...env, PATH: [...projects].reduce((path, root) => pathOutside(root, path), env.PATH) } : env;
}

/**
 * A PATH for what runs outside the sandbox: without the folders in `root`, such as an active `.venv/bin`, where a confined
 * command could put a program. A root that holds the home folder has no confined commands, and loses nothing.
 */
export function pathOutside(root: string, path = ''): string {
  const isInRoot = (folder: string): boolean => join(folder, sep).startsWith(join(root, sep));
  if (isInRoot(realFolder(homedir()))) return path;
  const isOutside = (folder: string): boolean =>
    isAbsolute(folder) && !isInRoot(folder) && !isInRoot(realFolder(folder));
  return path.split(delimiter).filter(isOutside).join(delimiter);
}

function usersOwn(env: NodeJS.ProcessEnv): Environment {
  const bundle = env.APPIMAGE && env.APPDIR;
  const kept: Environment = {};
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || ownKeys.test(name) || launcherVariables.test(name)) continue;
    if (bundle && value.includes(bundle)) {
      // An AppImage puts its own folders in front of PATH, LD_LIBRARY_PATH, PYTHONPATH and others.
      const others = value.split(':').filter((entry) => entry && !entry.startsWith(bundle));
      if (others.length > 0) kept[name] = others.join(':');
    } else kept[isWindowsPath(name) ? 'PATH' : name] = value;
  }
  if (env.ORIGINAL_XDG_CURRENT_DESKTOP) kept.XDG_CURRENT_DESKTOP = env.ORIGINAL_XDG_CURRENT_DESKTOP;
  return kept;
}

/** Windows spells it `Path`, and only `process.env` itself ignores the case. */
function isWindowsPath(name: string): boolean {
  return process.platform === 'win32' && name.toUpperCase() === 'PATH';
}

/** The shell that the user chose for their account. */
export function accountShell(env: Environment): string {
  return env.SHELL || userInfo().shell || '/bin/sh';
}

async function loginEnvironment(env: Environment): Promise<Environment> {
  const program = accountShell(env);
  const fence = randomUUID();
  // The C shells take -l only as their sole flag.
  const flags = /csh$/.test(program) ? ['-i', '-c'] : ['-i', '-l', '-c'];
  const list = `echo ${fence}; /usr/bin/env -0; echo ${fence}`;
  const shell = spawn('/bin/sh', ['-c', forAMinute, 'belay-login', program, ...flags, list], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let timer: NodeJS.Timeout | undefined;
  const listing = await new Promise<string>((resolve, reject) => {
    let printed = '';
    // A profile may start an agent that holds the output open, so the second fence ends the wait.
    shell.stdout.setEncoding('utf8').on('data', (piece) => {
      printed = (printed + piece).slice(-4e6);
      const [, between = '', after] = printed.split(`${fence}\n`);
      if (after === undefined) return;
      resolve(between);
      shell.stdout.destroy();
    });
    shell.on('error', reject).on('close', (code) => reject(new Error(`${program} ended with code ${code}.`)));
    timer = setTimeout(() => {
      reject(new Error(`${program} took more than ${loginLimitMs / 1000} seconds to start.`));
    }, loginLimitMs);
  }).finally(() => clearTimeout(timer));
  const entries = [...listing.matchAll(/([^=\0]+)=([^\0]*)\0/g)].map(([, name, value]) => [name, value]);
  if (entries.length === 0) throw new Error(`${program} listed no variables.`);
  const { _, SHLVL: _level, PWD: _here, OLDPWD: _before, ...variables } = Object.fromEntries(entries);
  return usersOwn({ ...variables, PATH: withFoldersOf(env.PATH, variables.PATH) });
}

/**
 * Debian's /etc/profile starts PATH afresh, which would lose the programs of the terminal that started the app.
 * What `npm start` added holds Belay's own tools, and stays out.
 */
function withFoldersOf(inherited = '', path = ''): string {
  const others = inherited.split(delimiter).filter((folder) => isAbsolute(folder) && !folder.includes('node_modules'));
  return [...new Set([...path.split(delimiter), ...others])].filter(Boolean).join(delimiter);
}
