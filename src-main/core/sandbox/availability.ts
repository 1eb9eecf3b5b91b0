import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { SandboxStatus } from '#shared/api/sandbox.ts';
import type { SessionOptions } from '#shared/api/sessions.ts';
import { BelayError, messageOf } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { readText } from '../platform/disk.ts';
import { type Environment, pathOutside } from '../platform/processes/environment.ts';
import { endChild, launch } from '../platform/processes/launch.ts';
import { findProgram } from '../platform/processes/programs.ts';
import { isInside } from '../workspace/paths.ts';
import { hide, inOrder, mountAt, read, resolved, write } from './mounts.ts';
import { type Gateway, type SystemSandbox, Unavailable } from './system.ts';
import { toolchainMounts } from './toolchains.ts';

const testMs = 30_000;
/** It waits for a line, so that the sandbox is whole before it tries anything. */
const trial = `read -r _; echo x >own/file; exec 2>/dev/null; echo x >shown/file; echo "$(<hidden/file)"
{ read -r greeting <&3 && echo "$greeting"; } 3<>"/dev/tcp/127.0.0.1/$1"; echo finished`;
/** By the program that was tested. */
const selfTests = new Map<string, Promise<void>>();

export function isSwitchedOff(
  { BELAY_SANDBOX: value = '' }: NodeJS.ProcessEnv,
  { sandboxOff }: SessionOptions,
): boolean {
  if (['', 'on', 'off'].includes(value)) return sandboxOff || value === 'off';
  throw new BelayError('BadConfig', `BELAY_SANDBOX is "on" or "off", and not "${value}".`);
}

/** Whether the sandbox works on this machine, and for `root`. With `quick`, no self-test is started. */
export async function availability(
  environment: Environment,
  root?: string,
  { quick = false } = {},
): Promise<SandboxStatus> {
  try {
    const outside = outsideEnvironment(environment, root);
    const { bwrap } = findPrograms(outside);
    if (root && [homeIn(environment), '/tmp'].some((path) => isInside(root, resolved(path) ?? path))) {
      const reason = 'This folder holds your home folder or the temporary one, which the sandbox has to hide.';
      throw new Unavailable(reason, 'Open a project in it.');
    }
    if (!quick && !selfTests.has(bwrap)) selfTests.set(bwrap, selfTest(outside));
    await selfTests.get(bwrap)?.catch((error) => {
      throw new Unavailable(`The sandbox failed its self-test: ${oneLine(messageOf(error), 300)}`, remedyFor(bwrap));
    });
    return { state: 'on' };
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    return { state: 'unavailable', reason: error.message, remedy: error.remedy };
  }
}

export function homeIn(environment: Environment): string {
  return resolve(environment.HOME || homedir());
}

/** For what Belay runs outside the sandbox, which must not find a program that a confined command wrote. */
export function outsideEnvironment(environment: Environment, root: string | undefined): Environment {
  return root ? { ...environment, PATH: pathOutside(root, environment.PATH) } : environment;
}

/** Throws `Unavailable` for what can be told without starting anything. */
function findPrograms({ PATH = '' }: Environment): { bwrap: string; bash: string } {
  if (process.platform !== 'linux' && process.platform !== 'darwin') {
    throw new Unavailable('Belay has no sandbox for this system.', 'On Windows, run Belay inside WSL 2 to get one.');
  }
  const bwrap = process.platform === 'linux' ? findProgram('bwrap', PATH) : '';
  if (bwrap === undefined) {
    const remedy = 'Install the package bubblewrap, as with: sudo apt install bubblewrap';
    throw new Unavailable('The sandbox needs bubblewrap, which is not installed.', remedy);
  }
  return { bwrap, bash: findProgram('bash', PATH) ?? '/bin/bash' };
}

export async function openSystemSandbox(env: Environment, temporary: string, gateway: Gateway): Promise<SystemSandbox> {
  if (process.platform === 'darwin') return new (await import('./seatbelt.ts')).Seatbelt(temporary, gateway);
  return new (await import('./linux/bubblewrap.ts')).Bubblewrap(findPrograms(env), temporary, gateway);
}

/** Has to see a shell work in the sandbox, and a write, a read and a connection refused. */
async function selfTest(env: Environment): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'belay-trial-')));
  const at = (name: string): string => join(folder, name);
  const server = createServer((socket) => socket.on('error', () => socket.destroy()).end('connected\n'));
  try {
    for (const name of ['own', 'shown', 'hidden', 'tmp']) mkdirSync(at(name));
    writeFileSync(at('hidden/file'), 'revealed');
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const gateway = { proxyPort: async () => 0, permit: async () => false, isGranted: () => false };
    const system = await openSystemSandbox(env, at('tmp'), gateway);
    const isSystem = (path: string): boolean => mountAt(system.mounts, path)?.access === 'read';
    const programs = toolchainMounts({ PATH: env.PATH ?? '' }, { home: at('hidden'), root: folder, isSystem }, []);
    const own = [system.temporary, read(folder), write(at('own')), hide(at('hidden'))];
    const wrapper = await system.wrap(inOrder([...system.mounts, ...programs, ...own]));

    const stdio = Array(30).fill('ignore');
    for (const descriptor of [0, 1, 2, ...(wrapper.sockets ?? [])]) stdio[descriptor] = 'pipe';
    const args = ['--norc', '-c', trial, 'bash', String((server.address() as AddressInfo).port)];
    const options = {
      cwd: folder,
      env: { PATH: '/usr/bin:/bin', ...wrapper.variables },
      stdio,
      wrapper: wrapper.words,
    };
    const child = launch(findPrograms(env).bash, args, options);
    let [output, complaint] = ['', ''];
    child.stdout?.on('data', (piece) => (output += piece));
    child.stderr?.on('data', (piece) => (complaint += piece));
    child.stdin?.on('error', () => child.stdin?.destroy());
    const timer = setTimeout(() => void endChild(child), testMs);
    const attached = Promise.allSettled([wrapper.attach?.(child)]).finally(() => child.stdin?.end('\n'));
    await Promise.all([once(child, 'exit'), child.stdout && once(child.stdout, 'close')]).finally(() =>
      clearTimeout(timer),
    );
    await endChild(child);

    const works =
      (await attached)[0].status === 'fulfilled' && output.includes('finished') && existsSync(at('own/file'));
    if (existsSync(at('shown/file'))) throw new Error('it let a command write outside.');
    if (output.includes('revealed')) throw new Error('it let a command read a hidden file.');
    if (output.includes('connected')) throw new Error('it let a command connect.');
    if (!works) throw new Error(complaint.trim() || 'a shell did not work in it.');
  } finally {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function remedyFor(bwrap: string): string {
  if (process.platform === 'darwin') return 'Check that Belay was not itself started inside a sandbox.';
  if (readText('/proc/sys/kernel/apparmor_restrict_unprivileged_userns')?.trim() === '1') {
    const profile = `abi <abi/4.0>, profile bwrap ${bwrap} flags=(unconfined) { userns, }`;
    return `AppArmor has to let bubblewrap start. Run: echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap, and start Belay again.`;
  }
  return 'It needs bubblewrap 0.8 or later, and user namespaces. A container has to be started with those allowed.';
}
