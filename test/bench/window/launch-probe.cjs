// Electron loads this before the app. Playwright would add its own start and memory to both sides of a ratio.
const { setTimeout: delay } = require('node:timers/promises');
const { app } = require('electron');

const idle = { forMs: 1500, maxProcessorMs: 60 };

const processorMs = () => app.getAppMetrics().reduce((ms, { cpu }) => ms + cpu.cumulativeCPUUsage * 1000, 0);

async function untilIdle() {
  let before;
  do {
    before = processorMs();
    await delay(idle.forMs);
  } while (processorMs() - before > idle.maxProcessorMs);
}

async function measure(page) {
  const until = (test) =>
    page.mainFrame.executeJavaScript(
      `new Promise(function look(done) { (${test}) ? done() : requestAnimationFrame(() => look(done)) })`,
    );
  page.mainFrame.executeJavaScript("addEventListener('input', () => (window.typed = true))");
  await until("document.activeElement.matches('textarea')");
  const type = () => page.sendInputEvent({ type: 'char', keyCode: 'x' });
  type();
  const again = setInterval(type, 20);
  await until('window.typed');
  clearInterval(again);
  await until(process.env.PROBE_UNTIL);
  const readyAt = Date.now();
  if (process.env.PROBE_IDLE) await untilIdle();
  console.log('Probe:', JSON.stringify({ readyAt, processorMs: processorMs(), processes: app.getAppMetrics() }));
  app.quit();
}

app.once('browser-window-created', (_event, { webContents: page }) => page.once('dom-ready', () => measure(page)));
