import { mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { doctorMethods, Finding } from '#shared/api/doctor.ts';
import type { Handlers } from '#shared/api/method.ts';
import { smallWindowAdvice } from '#shared/api/models.ts';
import { messageOf } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import type { ModelRole } from '#shared/model-settings.ts';
import { SessionFolder } from '../log/folder.ts';
import { lockSession } from '../log/lock.ts';
import { checkModel } from '../models/setup/probe.ts';
import { makePrivateFolder } from '../platform/disk.ts';
import { childEnvironment } from '../platform/processes/environment.ts';
import type { Secrets } from '../platform/secrets.ts';
import { readSettings } from '../platform/settings.ts';
import { Memory } from '../recall/memory.ts';
import type { Belay } from '../runtime/belay.ts';
import { availability, isSwitchedOff } from '../sandbox/availability.ts';
import { Shell, shellName } from '../shell/shell.ts';
import { ripgrep } from '../workspace/ripgrep.ts';

type Result = Omit<Finding, 'subject'>;

interface Check {
  subject: string;
  /** What to do when `run` throws an error that names no remedy itself. */
  remedy?: string;
  run(): Result | Promise<Result | Result[]>;
}

const ok = (text: string): Result => ({ verdict: 'ok', text });
const note = (text: string): Result => ({ verdict: 'note', text });
const fail = (text: string): Result => ({ verdict: 'FAIL', text });
const reinstall = 'Install Belay again, with its optional dependencies.';

export function doctorHandlers(belay: Belay): Handlers<typeof doctorMethods> {
  return { 'doctor.run': () => runChecks(belay) };
}

async function runChecks(belay: Belay): Promise<Finding[]> {
  const { home, env, secrets } = belay;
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
    { subject: 'Generator', run: () => checkRole(belay, 'generator') },
    { subject: 'Router', run: () => checkRole(belay, 'router') },
    {
      subject: 'Shell',
      remedy: `Check that ${shellName()} is on the PATH. If it is: ${reinstall}`,
      run: () => inTrialSession(tmpdir(), (folder) => checkShell(folder, env, secrets)),
    },
    { subject: 'Sandbox', run: () => checkSandbox(belay) },
    { subject: 'Search', remedy: reinstall, run: checkSearch },
    { subject: 'Index', run: () => inTrialSession(tmpdir(), checkIndex) },
    { subject: 'MCP', run: () => checkServers(belay) },
  ];
  const findings = checks.map(async ({ subject, remedy = '', run }) => {
    const results = await (async () => run())().catch((error) => fail(`${messageOf(error)}\n${remedy}`));
    return [results].flat().map(({ verdict, text }) => ({ subject, verdict, text: secrets.redact(text).trim() }));
  });
  return (await Promise.all(findings)).flat();
}

async function checkHome(home: string): Promise<Result> {
  makePrivateFolder(home);

  await inTrialSession(home, async (folder) => lockSession(folder)());
  const isShared = process.platform !== 'win32' && (statSync(home).mode & 0o077) !== 0;
  return isShared ? note(`${home} is open to other users. To close it: chmod 700 "${home}"`) : ok(home);
}

async function checkRole(belay: Belay, role: ModelRole): Promise<Result> {
  const answer = await checkModel(belay, role);
  if (!answer) return ok('None is configured, so the generator picks the tools.');
  const text = `${answer.model} at ${answer.host} answered in ${answer.elapsedMs} ms.`;
  const advice = smallWindowAdvice(answer.windowTokens);
  return advice ? note(`${text}\n${advice}`) : ok(text);
}

async function checkShell(folder: SessionFolder, env: NodeJS.ProcessEnv, secrets: Secrets): Promise<Result> {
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
      showOutput: nothing,
    });
    if (status !== 'ok' || !text.includes('works')) throw new Error(`A test command gave: ${text}`);
    return ok(`${shellName()} runs commands.`);
  } finally {
    await shell.close();
  }
}

async function checkSandbox(belay: Belay): Promise<Result> {
  if (isSwitchedOff(belay.env, {})) return note('BELAY_SANDBOX turns it off, so commands ask first.');
  const status = await availability(await belay.environment());
  if (status.state === 'unavailable')
    return note(`${status.reason}\nUntil it works, commands ask first. ${status.remedy}`);
  return ok('A shell works in it, and a write, a read and a connection were refused.');
}

async function checkSearch(): Promise<Result> {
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

async function checkIndex(folder: SessionFolder): Promise<Result> {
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

async function checkServers({ mcp: hub }: Belay): Promise<Result[]> {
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
