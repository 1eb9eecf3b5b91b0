import { mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SessionFolder } from '#core/log/folder.ts';
import { checkModel } from '#core/models/probe.ts';
import { makePrivateFolder } from '#core/platform/disk.ts';
import { childEnvironment } from '#core/platform/processes/environment.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { belayHome, readSettings } from '#core/platform/settings.ts';
import { Memory } from '#core/recall/memory.ts';
import { Shell, shellName } from '#core/shell/shell.ts';
import { ripgrep } from '#core/workspace/ripgrep.ts';
import { smallWindowAdvice } from '#shared/api/models.ts';
import { hasCode, messageOf } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import type { ModelRole } from '#shared/model-settings.ts';
import { commandLineHub, print } from './standalone.ts';

/** With a `note` Belay works, but not fully. */
interface Finding {
  verdict: 'ok' | 'note' | 'FAIL';
  text: string;
}

interface Check {
  subject: string;
  /** What to do when `run` throws an error that names no remedy itself. */
  remedy?: string;
  run(): Finding | Promise<Finding | Finding[]>;
}

const ok = (text: string): Finding => ({ verdict: 'ok', text });
const note = (text: string): Finding => ({ verdict: 'note', text });
const fail = (text: string): Finding => ({ verdict: 'FAIL', text });
const reinstall = 'Install Belay again, with its optional dependencies.';

/** Tries each thing that a run needs, for real, and returns the exit code. */
export async function runDoctor(env: NodeJS.ProcessEnv): Promise<number> {
  const home = belayHome(env);
  const secrets = new Secrets();
  secrets.addNamed(env);
  const checks: Check[] = [
    {
      subject: 'Data folder',
      remedy: 'Make it writable, or set BELAY_HOME to another folder.',
      run: () => checkHome(home),
    },
    {
      subject: 'Settings',
      remedy: 'Correct the file, or move it away to start afresh.',
      run: () => ok(`The mode is ${readSettings(home).mode}.`),
    },
    { subject: 'Generator', run: () => checkRole('generator', env) },
    { subject: 'Router', run: () => checkRole('router', env) },
    {
      subject: 'Shell',
      remedy: `Check that ${shellName()} is on the PATH. If it is: ${reinstall}`,
      run: () => inTrialSession(tmpdir(), (folder) => checkShell(folder, env, secrets)),
    },
    { subject: 'Search', remedy: reinstall, run: checkSearch },
    { subject: 'Index', run: () => inTrialSession(tmpdir(), checkIndex) },
    { subject: 'MCP', run: () => checkServers(env, secrets) },
  ];
  // They run together, and are reported in order as they finish.
  const running = checks.map(async ({ subject, remedy = '', run }) => {
    try {
      return { subject, findings: [await run()].flat() };
    } catch (error) {
      return { subject, findings: [fail(`${messageOf(error)}\n${remedy}`)] };
    }
  });
  let failures = 0;
  for await (const { subject, findings } of running) {
    for (const { verdict, text } of findings) {
      if (verdict === 'FAIL') failures++;
      const label = `${verdict.padEnd(6)}${subject.padEnd(13)}`;
      print(
        label +
          secrets
            .redact(text)
            .trim()
            .replaceAll('\n', `\n${' '.repeat(label.length)}`),
      );
    }
  }
  print(failures > 0 ? `\n${count(failures, 'problem')} to fix.` : '\nBelay is ready.');
  return failures > 0 ? 2 : 0;
}

async function checkHome(home: string): Promise<Finding> {
  makePrivateFolder(home);
  const { lockSession } = await import('#core/log/lock.ts');
  await inTrialSession(home, async (folder) => lockSession(folder)());
  const isShared = process.platform !== 'win32' && (statSync(home).mode & 0o077) !== 0;
  return isShared ? note(`${home} is open to other users. To close it: chmod 700 "${home}"`) : ok(home);
}

async function checkRole(role: ModelRole, env: NodeJS.ProcessEnv): Promise<Finding> {
  try {
    const home = belayHome(env);
    const answer = await checkModel({ settings: readSettings(home), env, storedKey: () => undefined, home }, role);
    if (!answer) return ok('None is configured, so the generator picks the tools.');
    const text = `${answer.model} at ${answer.host} answered in ${answer.elapsedMs} ms.`;
    const advice = smallWindowAdvice(answer.windowTokens);
    return advice ? note(`${text}\n${advice}`) : ok(text);
  } catch (error) {
    if (!hasCode(error, 'MissingKey')) throw error;
    return fail(`${messageOf(error)}\nThe command line cannot read keys that were saved in the window.`);
  }
}

async function checkShell(folder: SessionFolder, env: NodeJS.ProcessEnv, secrets: Secrets): Promise<Finding> {
  const session = { workspace: folder.dir, folder, secrets };
  const nothing = (): undefined => undefined;
  const environment = (): Promise<Record<string, string>> =>
    childEnvironment(env, { login: false, onWarning: nothing });
  const shell = new Shell({ ...session, environment, onLateEnd: nothing });
  try {
    const { status, text } = await shell.run({ text: 'echo works', background: false, unprompted: false }, 20, {
      ...session,
      callId: 'doctor',
      signal: AbortSignal.timeout(30_000),
      resultBytes: 1000,
      knownHash: nothing,
      seqInView: nothing,
      showOutput: nothing,
    });
    if (status !== 'ok' || !text.includes('works')) throw new Error(`A test command gave: ${text}`);
    return ok(`${shellName()} runs commands.`);
  } finally {
    await shell.close();
  }
}

async function checkSearch(): Promise<Finding> {
  const lines: string[] = [];
  const { errors } = await ripgrep({
    args: ['--version'],
    cwd: tmpdir(),
    timeoutMs: 10_000,
    separator: '\n',
    onRecord: (line) => lines.push(line) > 0,
  });
  if (!lines[0]) throw new Error(`ripgrep does not run. ${errors}`);
  return ok(lines[0]);
}

async function checkIndex(folder: SessionFolder): Promise<Finding> {
  const memory = new Memory(folder);
  try {
    await memory.search('doctor', { limit: 1 });
    return ok('SQLite with full-text search.');
  } catch (error) {
    return note(`${messageOf(error)}\nAll else works. For recall to search, install Belay again under a current Node.`);
  } finally {
    memory.close();
  }
}

async function checkServers(env: NodeJS.ProcessEnv, secrets: Secrets): Promise<Finding[]> {
  const hub = commandLineHub(env, secrets);
  try {
    const workspace = realpathSync('.');
    await hub.forWorkspace(workspace).settled();
    const { file, servers, problems, workspaceFile } = hub.status(workspace);
    const findings = servers.map(({ name, scope, state, error, tools }) => {
      if (state !== 'failed') return ok(`${name}: ${state === 'off' ? 'switched off' : count(tools.length, 'tool')}.`);
      const source = scope === 'user' ? file : workspaceFile?.path;
      return fail(
        `${name}: ${error}\nIts entry is in ${source}. For its output: belay mcp check ${JSON.stringify(name)}`,
      );
    });
    findings.push(...problems.map(fail));
    if (workspaceFile && workspaceFile.trust !== 'agreed') {
      findings.push(note(`${workspaceFile.path} is not in use until you agree to it: belay mcp trust`));
    }
    return findings.length > 0 ? findings : [ok('No servers are configured.')];
  } finally {
    await hub.close();
  }
}

/** Runs `work` on an empty session in `parent`, which is removed afterwards. */
async function inTrialSession<Result>(
  parent: string,
  work: (folder: SessionFolder) => Promise<Result>,
): Promise<Result> {
  const folder = new SessionFolder(realpathSync(mkdtempSync(join(parent, 'belay-doctor-'))));
  try {
    folder.create();
    writeFileSync(folder.log, '', { flush: true });
    return await work(folder);
  } finally {
    rmSync(folder.dir, { recursive: true, force: true });
  }
}
