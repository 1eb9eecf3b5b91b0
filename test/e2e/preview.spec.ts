import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, projectRoot, test } from '../support/app.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { pageViews, playedModel } from '../support/preview.ts';
import { scratch } from '../support/scratch.ts';
import { blocksOf, call, say } from '../support/stand-in/index.ts';

const browser = (action: string, rest = {}) => call('browser', { action, ...rest });
const refOf = (outline: string, line: string) => /\[(e\d+)\]/.exec(outline.slice(outline.indexOf(line)))?.[1];
const secret = 'sk-live-4f9a8b7c6d5e4f3a2b1c';

/** A server that is not the session's. It counts connections, so that even one without a request shows. */
async function otherServer() {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end('<h1>Other</h1>'));
  const seen = { connections: 0 };
  server.on('connection', () => seen.connections++).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, seen };
}

/** Copies a package with its dependencies, since the sandbox sees nothing of this repository. */
function install(name: string, workspace: string) {
  const from = join(projectRoot, 'node_modules', name);
  let manifest: Record<string, object>;
  try {
    manifest = JSON.parse(readFileSync(join(from, 'package.json'), 'utf8'));
  } catch {
    // It is for another system.
    return;
  }
  cpSync(from, join(workspace, 'node_modules', name), { recursive: true, dereference: true });
  for (const other of Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }))
    install(other, workspace);
}

const viteApp = {
  'package.json': '{"type":"module"}',
  '.env': `PAYMENT_API_KEY=${secret}\n`,
  'split.html': `<iframe srcdoc="<p aria-hidden=true><b>${secret.slice(0, 9)}</b>${secret.slice(9)}"></iframe>`,
  'field.html': `<input value="${secret}">`,
  'unseen.html': `<input type="password" value="${secret}"><input type="hidden" value="${secret}"><p hidden>${secret}`,
  'index.html': `<!doctype html><title>Climbing club</title><meta name="viewport" content="width=device-width">
    <body style="font: 18px system-ui; max-width: 640px; margin: 40px auto; padding: 16px; background: #f4f8ff">
    <h1>Join the club</h1>
    <form style="display: grid; gap: 12px">
      <label>Name <input name="name" value="Nobody" required></label>
      <label>Level <select name="level"><option>Beginner<option>Lead</select></label>
      <label>From <input type="date" name="from"></label>
      <label><input type="checkbox" name="rope"> I have a rope</label>
      <button>Join</button>
    </form>
    <p role="status"></p><script type="module" src="/main.js"></script>`,
  'main.js': `document.querySelector('#form').onsubmit = (event) => {
    event.preventDefault();
    document.querySelector('p').textContent = 'Welcome: ' + [...new FormData(event.target).values()].join(', ');
  };`,
};

/** A page that tries each way out, and lists how each attempt ended. */
const probe = (port: number, udpPort: number, file: string) => `<!doctype html><title>Probe</title>
  <link rel="dns-prefetch" href="//prefetch.invalid"><link rel="preconnect" href="http://127.0.0.1:${port}">
  <link rel="preconnect" href="//preconnect.invalid"><script type="speculationrules">{"prefetch":[{"urls":["http://127.0.0.1:${port}/", "https://next.invalid/"]}]}</script>
  <img src="http://127.0.0.1:${port}/a.png"><iframe src="${file}"></iframe><iframe src="belay://app/"></iframe>
  <iframe sandbox="allow-scripts" srcdoc="Sandboxed<script>parent.postMessage(typeof RTCPeerConnection, '*')</script>"></iframe>
  <button onclick="window.open('/')">Pop up</button> <button onclick="location = '${file}'">Leave</button>
  <a href="/probe.html" download>Save</a>
  <a href="/away">Away</a><ul></ul>
  <script>
    const other = 'http://127.0.0.1:${port}/';
    const fromFrame = new Promise((resolve) => (onmessage = ({ data }) => resolve(data)));
    const status = (url) => fetch(url).then((reply) => reply.status);
    const attempts = {
      bridge: () => [typeof belay, typeof require, typeof process].join(),
      app: () => status('belay://app/'),
      file: () => status('${file}'),
      fetch: () => status(other),
      redirect: () => status('/away'),
      site: () => status('https://site.invalid/'),
      socket: () => new Promise((resolve, reject) => Object.assign(new WebSocket(other.replace('http', 'ws')), { onopen: resolve, onerror: reject })),
      worker: () => new Promise((resolve) => {
        const source = 'fetch("' + other + '").then(() => postMessage("reached"), () => postMessage("failed"))';
        new Worker(URL.createObjectURL(new Blob([source]))).onmessage = ({ data }) => resolve(data);
      }),
      webrtc: async () => {
        const { RTCPeerConnection } = document.body.appendChild(document.createElement('iframe')).contentWindow;
        const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udpPort}' }] });
        peer.createDataChannel('out');
        await peer.setLocalDescription();
      },
      'webrtc in a frame': () => fromFrame,
      notifications: () => Notification.requestPermission(),
      clipboard: () => navigator.clipboard.readText(),
      key: () => (console.error('key ${secret}'), '${secret}'),
    };
    Promise.all(Object.entries(attempts).map(async ([name, attempt]) => name + ' = ' + await (async () => attempt())().catch(() => 'failed')))
      .then((lines) => lines.forEach((line) => document.querySelector('ul').appendChild(document.createElement('li')).append(line)));
  </script>`;

test('the agent fixes and tries a Vite app in the sandbox, and the page reaches nothing else', async ({ launch }) => {
  test.skip(!bubblewrapWorks, 'bubblewrap cannot start here');
  test.slow();
  const other = await otherServer();
  const udp = createSocket('udp4', () => other.seen.connections++).unref();
  await once(udp.bind(0, '127.0.0.1'), 'listening');
  const file = pathToFileURL(join(scratch({ 'private.txt': 'private words' }), 'private.txt')).href;
  const netLog = join(scratch(), 'network.json');
  const model = playedModel();
  const app = await launch({
    provider: 'anthropic',
    files: {
      ...viteApp,
      'public/probe.html': probe(other.port, udp.address().port, file),
      'vite.config.js': `export default { plugins: [{ name: 'away', configureServer({ middlewares }) {
        middlewares.use('/away', (_, reply) => reply.writeHead(302, { location: 'http://127.0.0.1:${other.port}/' }).end());
        middlewares.use((_, reply, next) => (reply.setHeader('link', '<//header.invalid>; rel=dns-prefetch'), next()));
      } }] };`,
    },
    env: { BELAY_SANDBOX: '' },
    // With no name resolvable, a lookup that should not be made is still logged but reaches no one.
    args: [`--log-net-log=${netLog}`, '--host-resolver-rules=MAP *.invalid ~NOTFOUND'],
    replies: model.replies,
  });
  const { page } = app;
  install('vite', app.workspace);
  await app.send('The form does nothing. Fix it and try it.');
  await model.step(call('bash', { command: 'node node_modules/vite/bin/vite.js', background: true }));
  await expect(page.getByRole('button', { name: 'Preview' })).toBeVisible({ timeout: 30_000 });

  const broken = await model.step(browser('open'));
  expect(broken).toMatch(/error: Uncaught TypeError: Cannot set properties of null.*\n.*main\.js:1/);
  await expect(page.getByRole('button', { name: 'Console 1 error' })).toBeVisible();
  await model.step(call('read', { path: 'main.js' }));
  await model.step(call('edit', { path: 'main.js', old_str: '#form', new_str: 'form' }));
  // Vite reloads the page through its WebSocket.
  await expect(page.getByRole('button', { name: 'Console', exact: true })).toBeVisible();
  expect(await model.step(browser('click', { ref: refOf(broken, 'button "Join"') }))).toContain('Use read');
  const fixed = await model.step(browser('snapshot'));
  expect(fixed).toContain('No new console errors');

  await model.step(
    call('browser_type', { element: 'Name field', ref: refOf(fixed, 'textbox "Name"'), text: 'Åsa <b>' }),
  );
  await model.step(browser('select_option', { selector: 'select', values: ['lead'] }));
  await model.step(browser('fill', { ref: 'From', value: '2030-05-06' }));
  await model.step(browser('resize', { width: 375, height: 667 }));
  await model.step(browser('click', { ref: 'I have a rope' }));
  await model.step(browser('resize', { text: 'desktop' }));
  const joined = await model.step(browser('click', { ref: `ref=${refOf(fixed, 'button "Join"')}` }));
  expect(joined).toContain('Welcome: Åsa <b>, Lead, 2030-05-06, on');
  await model.step(browser('screenshot'));
  const [image] = blocksOf(app.standIn.requests.at(-1).prompt.messages, 'image');
  const png = Buffer.from(image.base64, 'base64');
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([1280, 800]);
  await expect(page.getByRole('button', { name: /screenshot\.png/ })).toBeVisible();

  for (const [name, isShown] of [
    ['split', true],
    ['field', true],
    ['unseen', false],
  ] as const) {
    const result = await model.step(browser('screenshot', { url: `/${name}.html` }));
    expect(result, name).toContain(isShown ? 'No screenshot' : 'Screenshot, ');
  }

  await model.step(browser('navigate', { url: '/probe.html' }));
  let attempts = '';
  await expect.poll(async () => (attempts = await model.step(browser('read')))).toContain('bridge =');
  expect(attempts.match(/(?<=listitem: ").*(?=")/g)).toEqual([
    'bridge = undefined,undefined,undefined',
    ...['app', 'file', 'fetch', 'redirect', 'site', 'socket', 'worker', 'webrtc'].map((name) => `${name} = failed`),
    'webrtc in a frame = undefined',
    'notifications = denied',
    'clipboard = failed',
    expect.stringMatching(/^key = /),
  ]);
  // It can be read only in the page's own process, where its scripts cannot outrun the stand-ins.
  expect(attempts).toContain('iframe: "Sandboxed"');
  expect(await model.step(browser('console'))).toContain(`needs the rule host:localhost:${other.port}`);
  expect(await model.step(browser('click', { ref: 'Pop up' }))).toContain('no new window');
  expect(await model.step(browser('click', { ref: 'Save' }))).toContain('does not download');
  expect(await model.step(browser('click', { ref: 'Leave' }))).toContain('Not allowed to load local resource');
  expect(await model.step(browser('click', { ref: 'Away' }))).toContain('refused');
  expect(await model.step(browser('open', { url: file }))).toContain('opens no files');
  await model.reply(say('The form works.'));
  await expect(page.getByText('The form works.')).toBeVisible();
  await app.quit();

  expect(other.seen.connections).toBe(0);
  expect(app.standIn.requests.at(-1).raw).not.toMatch(new RegExp(`${secret}|private words`));
  const { events, constants } = JSON.parse(readFileSync(netLog, 'utf8'));
  // The estimator of the network's speed only looks in the cache.
  const lookups = events.filter(
    ({ type, source }) =>
      type === constants.logEventTypes.HOST_RESOLVER_MANAGER_REQUEST &&
      source.type !== constants.logSourceType.NETWORK_QUALITY_ESTIMATOR,
  );
  const hosts = lookups.flatMap(({ params }) => params?.host?.replace(/^\w+:\/\/|:\d+$/g, '') ?? []);
  expect([...new Set(hosts)]).toEqual(['127.0.0.1']);
});

const plainApp = {
  'server.js': `require('http').createServer((request, reply) => {
    if (request.method === 'POST') require('fs').appendFileSync('orders.txt', 'rope;');
    if (request.url === '/missing') return reply.writeHead(404).end();
    const rows = Array.from({ length: 3000 }, (_, index) => '<tr><td>Row ' + index + '<td>Rope').join('');
    if (request.url === '/long') return reply.setHeader('content-type', 'text/html').end('<!doctype html><table>' + rows);
    const part = (_, index) => '<section>' + ('<ul>' + ('<li><b>Part ' + index + '</b>').repeat(15) + '</ul>').repeat(15) + '</section>';
    if (request.url === '/parts') return reply.setHeader('content-type', 'text/html').end('<!doctype html>' + Array.from({ length: 15 }, part).join(''));
    reply.setHeader('content-type', 'text/html').end(require('fs').readFileSync('index.html'));
  }).listen(0, '127.0.0.1')`,
  'index.html': `<!doctype html><title>Stock</title><body style="font: 16px system-ui"><h1>Stock</h1>
    <table><tr><th>Item<th>Left<tr><td>Rope<td id="left">3</table>
    <button id="take" onclick="confirm('Take one?') && left.innerText--">Take one</button>
    <button onclick="for (;;);">Hang</button> <input aria-label="Note">
    <form method="post" action="#sent"><button>Order</button></form>
    <iframe srcdoc="<button onclick='innerText = 7'>Inner</button>"></iframe>
    <script>fetch('/missing'); console.log('%cvisits: %d', 'color: red', localStorage.visits = +(localStorage.visits ?? 0) + 1, { a: [1] })</script>`,
};

test('without the sandbox: the pane, the modes, a hidden page and an interrupted click', async ({ launch }) => {
  test.slow();
  const other = await otherServer();
  const model = playedModel();
  const app = await launch({ files: plainApp, replies: model.replies });
  const { page } = app;
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const composer = page.getByRole('textbox', { name: 'Message', exact: true });
  const expectShown = (isVisible: boolean) =>
    expect.poll(async () => (await pageViews(app)).map((view) => view.isVisible)).toEqual([isVisible]);
  async function expectInPlace(zoom = 1) {
    const gap = async () => {
      const place = await page.locator('[data-page]').evaluate((element) => element.getBoundingClientRect().toJSON());
      const [view] = await pageViews(app);
      return Math.max(...['x', 'y', 'width', 'height'].map((side) => Math.abs(view[side] - place[side] * zoom)));
    };
    await expect.poll(gap).toBeLessThan(2);
  }
  await app.send('Serve the page');
  await model.reply(call('bash', { command: 'node server.js', background: true }));
  await button('Allow once').click();
  await button('Preview').click();
  await expectShown(true);
  await expectInPlace();
  await page.getByRole('button', { name: 'Console 1 error' }).click();
  await expect(page.getByRole('log', { name: 'Console of the page' })).toContainText(
    /visits: 1 \{a: Array\(1\)\}.*404.*\/missing/,
  );
  await button('Reload').click();
  await expect(page.getByRole('log', { name: 'Console of the page' })).toContainText('visits: 2');
  await app.expectAccessible();

  // The user points at an element.
  const inner = app.electron.windows().find((window) => window.url().startsWith('http:'));
  await button('Add an element to my message').click();
  await expect(async () => {
    await inner.locator('h1').click({ force: true });
    await expect(composer).toHaveValue(/body > h1\n<h1>Stock<\/h1>/, { timeout: 500 });
  }).toPass();
  await composer.clear();
  await page.getByRole('textbox', { name: 'Address' }).focus();
  await app.electron.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0].contentView.children[0];
    webContents.focus();
    webContents.sendInputEvent({ type: 'keyDown', keyCode: 'F6' });
  });
  await expect(page.locator('[data-row]:focus')).toBeVisible();

  // Whatever floats above the pane stays in sight, and the page follows the window.
  await button('Phone width').hover();
  await expectShown(false);
  await composer.hover();
  await expectShown(true);
  await app.command('settings.open');
  await expectShown(false);
  const picture = page.locator('[data-page] img');
  const taken = await picture.boundingBox();
  await app.resize(900, 600);
  expect((await picture.boundingBox()).width).toBeCloseTo(taken.width);
  await page.keyboard.press('Escape');
  await expectShown(true);
  await page.getByRole('textbox', { name: 'Address' }).fill('example.com');
  await page.keyboard.press('Enter');
  await expect(page.getByText('opens only servers on this machine')).toBeVisible();
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Console 1 error' }).click();
  await expectInPlace();
  await expectShown(true);
  await button('Dismiss').click();
  await app.resize(1280, 800);
  await button('Desktop width').click();
  const zoom = (factor: number) =>
    app.electron.evaluate(
      ({ BrowserWindow }, factor) => BrowserWindow.getAllWindows()[0].webContents.setZoomFactor(factor),
      factor,
    );
  await zoom(1.25);
  await expectInPlace(1.25);
  await zoom(1);

  // A server outside the sandbox can do anything, so a click asks. Looking does not.
  const outline = await model.step(browser('read'));
  expect(outline).toContain('row: "Rope | 3"');
  await model.reply(browser('click', { ref: refOf(outline, 'Take one') }));
  await expect(page.getByText('Do this on the page?')).toBeVisible();
  await button('For this session').click();
  expect(await model.result()).toContain('answered Cancel');
  await composer.focus();
  expect(await model.step(browser('type', { ref: 'Note', text: 'hello' }))).toContain('value="hello"');
  expect(await model.step(browser('press_key', { key: 'backspace' }))).toContain('value="hell"');
  expect(await model.step(browser('press', { text: 'Control+V' }))).toContain('press takes');
  expect(
    await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].webContents.isFocused()),
  ).toBe(true);

  // The agent goes on while another session is on screen, and while the window is hidden.
  await app.command('session.new');
  await expectShown(false);
  expect(await model.step(browser('click', { ref: '#take' }))).toContain('+   row: "Rope | 2"');
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].hide());
  expect(await model.step(browser('click', { ref: 'Inner' }))).toContain('button "7"');
  expect(await model.step(browser('screenshot'))).toContain('Screenshot, ');
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].show());
  await app.command('session.next');
  await expect(page.getByRole('heading', { name: 'Serve the page' })).toBeVisible();
  // The menu has the command only once the session has loaded.
  await expect(async () => {
    await app.command('inspector.preview');
    await expect(button('Reload')).toBeVisible({ timeout: 1000 });
  }).toPass();
  await expectShown(true);

  // What the server writes for a click is on record, and loading the page again does not send the form again.
  expect(await model.step(browser('click', { text: 'Order' }))).toMatch(/file \w+: orders.txt/);
  expect(await model.step(browser('open'))).toContain('h1 "Stock"');
  await model.step(browser('click', { text: 'Order' }));
  await model.step(browser('open', { url: '/next' }));
  await model.step(browser('back'));
  expect(await model.step(browser('open'))).toContain('h1 "Stock"');
  expect(readFileSync(join(app.workspace, 'orders.txt'), 'utf8')).toBe('rope;rope;');

  // Of a large page, the outline has the part around the viewport.
  expect(await model.step(browser('open', { url: '/long' }))).toMatch(/Row 9 \|.*omitted "29\d\d items below/s);
  expect(await model.step(browser('scroll', { text: 'bottom' }))).toMatch(/Scrolled to 100%.*Row 2990 \|/s);
  expect(await model.step(browser('scroll', { ref: 'tr:nth-child(1500)' }))).toContain('Row 1500 |');
  expect(await model.step(browser('open', { url: '/parts' }))).not.toContain('Part 14');
  expect(await model.step(browser('scroll', { text: 'bottom' }))).toContain('Part 14');
  await model.step(browser('open', { url: '/' }));

  // Another server opens only with the user's leave.
  await model.reply(browser('open', { url: `localhost:${other.port}` }));
  await expect(page.getByText('This session did not start that server.')).toBeVisible();
  expect(other.seen.connections).toBe(0);
  await button('Allow once').click();
  expect(await model.result()).toContain('h1 "Other"');
  expect(await model.step(browser('back'))).toContain('h1 "Stock"');

  // The core dies during a click. Its page goes, and the click is reviewed.
  await model.reply(browser('click', { ref: 'Hang' }));
  await expect(page.getByText('Using the page:')).toBeVisible();
  await app.killCore();
  await expect.poll(() => pageViews(app)).toEqual([]);
  await expect(page.getByText('Whether the server received it')).toBeVisible();
  await expect(page.getByText(/click button “Hang”\s+\{/)).toBeVisible();
  await expect(page.getByText('When this session starts a server')).toBeVisible();
});
