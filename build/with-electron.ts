// Usage: node build/with-electron.ts [--display] COMMAND…
// Runs COMMAND with an Electron at hand. With --display, a Linux machine that has no screen gets a virtual one.
import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { messageOf } from '#shared/errors.ts';
import { assertChromiumSandbox } from './chromium-sandbox.ts';
import { obtainElectron } from './electron-runtime.ts';
import { ensureBubblewrap, ensureLinuxLibraries } from './linux-libraries.ts';

function run(args: string[]): number {
  const wantsDisplay = args[0] === '--display';
  const command = args.slice(wantsDisplay ? 1 : 0);
  const isLinux = process.platform === 'linux';
  const hasNoScreen = isLinux && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY;
  const needsXvfb = wantsDisplay && hasNoScreen;
  if (hasNoScreen && !wantsDisplay && (command[0] === 'electron' || command[0] === 'electron-vite')) {
    throw new Error(
      'There is no screen to open the window on. Use the command line instead: node out/cli/belay.js --help',
    );
  }

  const { executable, official } = obtainElectron();
  if (isLinux) ensureLinuxLibraries(executable, needsXvfb);
  ensureBubblewrap();

  // An editor's terminal may set ELECTRON_RUN_AS_NODE, under which Electron opens no window.
  const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_EXEC_PATH: executable, ELECTRON_RUN_AS_NODE: undefined };
  if (!official) env.ELECTRON_OVERRIDE_DIST_PATH = dirname(executable);
  // Chromium refuses to start its sandbox as root.
  if (process.getuid?.() === 0) env.ELECTRON_DISABLE_SANDBOX = '1';
  if (isLinux && !env.ELECTRON_DISABLE_SANDBOX) assertChromiumSandbox(executable, env);

  const xvfb = needsXvfb ? ['xvfb-run', '--auto-servernum', '--server-args=-screen 0 1920x1200x24'] : [];
  const [program = '', ...rest] = [...xvfb, ...command];
  // On Windows, npm's commands are .cmd files, which only a shell can start.
  const result = spawnSync(program, rest, { stdio: 'inherit', env, shell: process.platform === 'win32' });
  if (result.error) throw result.error;
  return result.status ?? 1;
}

try {
  process.exitCode = run(process.argv.slice(2));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
