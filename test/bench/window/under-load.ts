import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from '../../support/app.ts';
import { conversation } from '../../support/conversation.ts';
import { call, say } from '../../support/stand-in/index.ts';
import { figure, verdict } from '../report.ts';

interface Traced {
  name: string;
  tid: number;
  /** Microseconds by the clock, and of processor time. */
  dur?: number;
  tdur?: number;
}

const keys = 80;
const keyEveryMs = 50;

/** Types into the composer until `ended`, and gives the page's longest task and slowest key in that time. */
export async function typeDuring({ page }: App, begin: () => Promise<void> | void, ended: () => Promise<unknown>) {
  const { message } = conversation(page);
  const slowKeys = await page.evaluateHandle(() => {
    const durations: number[] = [];
    new PerformanceObserver((list) => {
      for (const { name, duration } of list.getEntries()) if (name === 'keydown') durations.push(duration);
    }).observe({ type: 'event', durationThreshold: 16 });
    return durations;
  });
  const devTools = await page.context().newCDPSession(page);
  let trace: Traced[] = [];
  devTools.on('Tracing.dataCollected', ({ value }) => (trace = trace.concat(value)));
  await message.focus();
  await devTools.send('Tracing.start', { categories: '-*,devtools.timeline,disabled-by-default-devtools.timeline' });
  await begin();
  await page.keyboard.type('x'.repeat(keys), { delay: keyEveryMs });
  await ended();
  await Promise.all([once(devTools, 'Tracing.tracingComplete'), devTools.send('Tracing.end')]);
  if ((await message.inputValue()).length !== keys) throw new Error('Typed letters were lost');
  await message.clear();

  const pageThread = trace.find(({ name }) => name === 'Layout')?.tid;
  const tasks = trace.filter(({ name, tid }) => name === 'RunTask' && tid === pageThread);
  if (tasks.length === 0) throw new Error('The trace holds no task of the page');
  const maxMs = (field: 'dur' | 'tdur') => tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000;
  const keyMs = Math.max(16, ...(await slowKeys.jsonValue()));
  return [maxMs('dur'), maxMs('tdur'), keyMs]
    .map(figure)
    .concat(verdict(maxMs('dur'), 50, ' ms'), verdict(keyMs, 100, ' ms'));
}

/** Prints 100 KB every 10 ms for five seconds, once the file `go` is there, and then the rate that it reached. */
const flood = `import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const block = Array.from({ length: 1250 }, (_, line) => ('\\x1b[32mok\\x1b[0m ' + line + ' ').padEnd(79, 'x') + '\\n').join('');
console.log('Waiting');
while (!existsSync('go')) await sleep(20);
rmSync('go');
const startedAt = Date.now();
for (let sent = 1; sent <= 500; sent++) {
  await new Promise((done) => process.stdout.write(block, done));
  await sleep(Math.max(0, startedAt + sent * 10 - Date.now()));
}
console.log('Printed', (50_000 / (Date.now() - startedAt)).toFixed(1), 'MB/s');`;

export async function flooding() {
  const run = call('bash', { command: `"${process.execPath}" flood.mjs` });
  const replies = [run, say('Answer 1.'), run, say('Answer 2.')];
  const app = await App.launch({ files: { 'flood.mjs': flood }, settings: { mode: 'full' }, replies });
  const { timeline } = conversation(app.page);
  const rows: string[][] = [];
  for (const where of ['the timeline', 'the timeline and the Call pane']) {
    await app.send('Run it.');
    await timeline.locator('pre', { hasText: /^Waiting/ }).waitFor();
    if (rows.length > 0) {
      await app.command('inspector.toggle');
      await app.page.getByRole('tab', { name: 'Call' }).click();
      await app.page.locator('.xterm-rows', { hasText: 'Waiting' }).waitFor();
    }
    const figures = await typeDuring(
      app,
      () => writeFileSync(join(app.workspace, 'go'), ''),
      () => timeline.getByText(`Answer ${rows.length + 1}.`).waitFor(),
    );
    const rate = app.standIn.requests
      .at(-1)
      ?.raw.match(/[\d.]+ MB\/s/g)
      ?.at(-1);
    rows.push([`A command prints ${rate} (it tries for 10), shown in ${where}`, ...figures]);
  }
  await app.close();
  return rows;
}

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n');
const section = (number: number) => `## Part ${number}

The **limit** in \`src/queue.ts\` was too low, as [the guide](https://example.com) explains at some length.

${lines(12, (index) => `- Raise *limit ${index}* in \`file-${index}.ts\``)}

| File | Limit |
|---|--:|
${lines(6, (index) => `| file-${index}.ts | ${index} |`)}

\`\`\`ts
${lines(40, (index) => `export const limit${index} = await compute('queue', ${index}); // raised`)}
\`\`\`
`;

/** The stand-in sends a reply at once, so this server stands in for a model that writes 1,000 tokens a second. */
export async function streaming() {
  const answer = lines(6, section);
  const { promise: begun, resolve: begin } = Promise.withResolvers<void>();
  const server = createServer(async (request, response) => {
    if (request.resume().method !== 'POST') return void response.writeHead(404).end();
    const chunk = (choice: object) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await begun;
    for (let at = 0; at < answer.length; at += 40) {
      response.write(chunk({ delta: { content: answer.slice(at, at + 40) } }));
      await sleep(10);
    }
    response.end(`${chunk({ delta: {}, finish_reason: 'stop' })}data: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = { LLM_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, LLM_MODEL: 'local' };
  const app = await App.launch({ files: {}, models: 'none', env });
  const ui = conversation(app.page);
  await app.send('Explain it.');
  await ui.timeline.getByText('Explain it.').waitFor();
  const figures = await typeDuring(app, begin, () => ui.answer.waitFor());
  await app.close();
  server.close();
  return [[`An answer of ${Math.round(answer.length / 1000)} KB streams, with lists, tables and code`, ...figures]];
}
