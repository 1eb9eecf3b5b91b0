import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ProcessMetric } from 'electron';
import { App, projectRoot } from '../../support/app.ts';
import { scratch } from '../../support/scratch.ts';
import { compare } from './timing.ts';

const probe = join(import.meta.dirname, 'launch-probe.cjs');

function bareApp({ hasUtilityProcess }: { hasUtilityProcess: boolean }) {
  return scratch({
    'package.json': '{ "name": "bare", "main": "main.js" }',
    'index.html': '<!doctype html><textarea autofocus></textarea>',
    'utility.js': "process.parentPort.on('message', () => {});",
    'main.js': `const { app, BrowserWindow, Menu, utilityProcess } = require('electron');
const { join } = require('node:path');
app.setPath('userData', join(__dirname, 'data'));
Menu.setApplicationMenu(null);
app.whenReady().then(() => {
  new BrowserWindow({ width: 1280, height: 820 }).loadFile('index.html');
  if (${hasUtilityProcess}) utilityProcess.fork(join(__dirname, 'utility.js'));
});`,
  });
}

/** Runs an app until its page has shown a typed letter and `until` holds in it, and with `idles` until it has gone idle. */
export async function launch(appFolder: string, env: NodeJS.ProcessEnv, { until = 'true', idles = false } = {}) {
  const flags = process.platform === 'linux' ? ['--disable-gpu'] : [];
  const startedAt = Date.now();
  const child = spawn(process.env.ELECTRON_EXEC_PATH as string, ['--require', probe, appFolder, ...flags], {
    env: { ...env, PROBE_UNTIL: until, PROBE_IDLE: idles ? '1' : '' },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 60_000,
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  const report = /^Probe: (.*)/m.exec(printed)?.[1];
  if (!report) throw new Error(`${appFolder} never took typing, or never went idle`);
  const { readyAt, processorMs, processes } = JSON.parse(report);
  return { ms: readyAt - startedAt, processorMs: processorMs as number, processes: processes as ProcessMetric[] };
}

/** Belay on a folder's new-session screen, against a window that holds one text field. */
export async function againstBareElectron() {
  const app = await App.launch({ files: {} });
  await app.quit();
  const env = { ...app.env, BELAY_SANDBOX: undefined };
  const labels = { launch: 'Launch to a typed letter, ms', memory: 'Idle memory of all processes, MB' };

  async function timeOf(folder: string) {
    const { ms, processorMs } = await launch(folder, env);
    return { [labels.launch]: ms, 'Processor time until then, ms': processorMs };
  }

  async function memoryOf(folder: string) {
    // The model's name is there once the core has answered.
    const until = folder === projectRoot ? `document.querySelector('[aria-label^="Model:"]')` : 'true';
    const { processes, processorMs } = await launch(folder, env, { until, idles: true });
    const megabytes = (isCounted: (one: ProcessMetric) => boolean) =>
      processes.filter(isCounted).reduce((kb, { memory }) => kb + memory.workingSetSize, 0) / 1024;
    return {
      [labels.memory]: megabytes(() => true),
      'Of that, the main process': megabytes(({ type }) => type === 'Browser'),
      'Of that, the page': megabytes(({ type }) => type === 'Tab'),
      'Of that, the utility process': megabytes(({ serviceName }) => serviceName === 'node.mojom.NodeService'),
      'Processor time until idle, ms': processorMs,
    };
  }

  const rows = [
    ...(await compare([bareApp({ hasUtilityProcess: false }), projectRoot], 11, timeOf, { [labels.launch]: 1.5 })),
    ...(await compare([bareApp({ hasUtilityProcess: true }), projectRoot], 2, memoryOf, { [labels.memory]: 1.4 })),
  ];
  await app.close();
  return rows;
}
