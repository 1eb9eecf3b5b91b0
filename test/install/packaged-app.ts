import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listPackage } from '@electron/asar';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { type Browser, expect as baseExpect, chromium } from '@playwright/test';
import { privateGateway } from '../support/private-gateway.ts';
import { scratch } from '../support/scratch.ts';
import { call, say, startStandIn } from '../support/stand-in/index.ts';
import { assertTaskDone, checkout, logged, npm, sizeOf, task } from './trial.ts';

const expect = baseExpect.configure({ timeout: 30_000 });
const interrupted = [call('bash', { command: 'echo x >> count.txt; sleep 600' }), say('I carried on.')];

export async function tryPackagedApp() {
  assert.equal(process.platform, 'linux', 'The packaged app is tried on Linux only.');
  npm(['run', 'package', '--', '--dir']);
  const folder = join(scratch(), 'a copy of Belay');
  const built = process.arch === 'x64' ? 'linux-unpacked' : `linux-${process.arch}-unpacked`;
  cpSync(join(checkout, 'release', built), folder, { recursive: true, verbatimSymlinks: true });
  const executable = join(folder, 'belay-desktop');
  assertLean(join(folder, 'resources'));
  await assertFusesSet(executable);

  const standIn = await startStandIn({ replies: [...task.replies, ...interrupted] });
  const gateway = await privateGateway(standIn.url);
  const { DISPLAY, XAUTHORITY } = process.env;
  // This mode both asks and uses the sandbox.
  const HOME = scratch({ '.local/share/belay/settings.json': '{"mode": "ask"}' });
  // With the inspector's fuse off, the page can be driven only through Chromium's own port, on loopback.
  const app = spawn(executable, ['--remote-debugging-port=0', '--disable-gpu', '--no-sandbox'], {
    cwd: '/',
    env: { HOME, DISPLAY, XAUTHORITY, ...standIn.env, ...gateway.env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(app, 'exit');
  try {
    const browser = await chromium.connectOverCDP(await debuggingAddress(app));
    await work(browser, scratch(task.files), join(HOME, '.local/share/belay'));
  } finally {
    app.kill('SIGKILL');
    gateway.server.close();
    await Promise.all([exited, standIn.close()]);
  }
  return `Copied elsewhere (${sizeOf(folder)}), the packaged app completed the task and survived a kill of its core.`;
}

async function work(browser: Browser, workspace: string, home: string) {
  const [context] = browser.contexts();
  const page = context.pages()[0] ?? (await context.waitForEvent('page'));
  const press = (name: string) => page.getByRole('button', { name }).click();
  async function sendAndAllow(text: string) {
    const composer = page.getByRole('textbox', { name: 'Message', exact: true });
    await composer.fill(text);
    await composer.press('Enter');
    await press('Allow once');
  }
  const answer = page.getByRole('article', { name: 'Answer' }).last();

  // The folder dialog is native and out of reach, so the folder is remembered as from an earlier launch.
  await page.getByRole('main').waitFor();
  await page.evaluate((workspace) => {
    localStorage.layout = JSON.stringify({ state: { workspace }, version: 0 });
  }, workspace);
  await page.reload();
  await sendAndAllow(task.request);
  await expect(answer).toContainText('I looked around.');
  assertTaskDone(home, { hasIndex: true });
  assert.match(readFileSync(join(workspace, 'made.txt'), 'utf8'), /^bwrap$/m, 'the command ran in the sandbox');

  await sendAndAllow('Now something slow.');
  const countFile = join(workspace, 'count.txt');
  const starts = () => (existsSync(countFile) ? readFileSync(countFile, 'utf8') : '');
  await expect.poll(starts).toBe('x\n');
  process.kill(await corePid(browser), 'SIGKILL');
  await press('Acknowledge and continue');
  await expect(answer).toContainText('I carried on.');
  assert.deepEqual([logged(home, 'tool_uncertain').length, starts()], [1, 'x\n'], 'the command is not run again');
}

async function corePid(browser: Browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const core = processInfo.find(({ type }) => type === 'node.mojom.NodeService');
  assert(core, 'The app has no core process.');
  return core.id;
}

function debuggingAddress(app: ChildProcess) {
  let printed = '';
  return new Promise<string>((resolve, reject) => {
    app.once('exit', () => reject(new Error(`The app ended at once:\n${printed}`)));
    app.stderr?.on('data', (text) => {
      printed += text;
      const address = printed.match(/(ws:\/\/127\.0\.0\.1:\S+)\s/)?.[1];
      if (address) resolve(address);
    });
  });
}

function assertLean(resources: string) {
  const paths = listPackage(join(resources, 'app.asar'), { isPack: false });
  const unwanted =
    /\.(map|c|cc|cpp|h|ts|pdb)$|^\/out\/cli|^\/node_modules\/(electron|react|monaco)|\b(ts|css|html|json)\.worker/;
  const isForeign = (path: string) => path.includes('/prebuilds/') && !path.includes(`/linux-${process.arch}`);
  assert.deepEqual(
    paths.filter((path) => unwanted.test(path) || isForeign(path)),
    [],
  );
  assert.deepEqual(readdirSync(resources), ['app.asar', 'app.asar.unpacked', 'licenses']);
  for (const notice of ['core.md', 'window.md', 'shiki/LICENSE', '@fontsource-variable/inter/LICENSE']) {
    assert.match(readFileSync(join(resources, 'licenses', notice), 'utf8'), /Copyright/);
  }
}

async function assertFusesSet(executable: string) {
  const wire = await getCurrentFuseWire(executable);
  const wanted = {
    RunAsNode: process.platform === 'linux' ? '1' : '0',
    EnableNodeOptionsEnvironmentVariable: '0',
    EnableNodeCliInspectArguments: '0',
    GrantFileProtocolExtraPrivileges: '0',
    EnableEmbeddedAsarIntegrityValidation: '1',
    OnlyLoadAppFromAsar: '1',
  };
  for (const [name, state] of Object.entries(wanted)) {
    assert.equal(String.fromCharCode(wire[FuseV1Options[name]]), state, name);
  }
}
