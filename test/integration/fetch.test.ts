import { execFileSync, execSync } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { isPrivateAddress } from '#core/platform/addresses.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { download } from '#core/web/download.ts';
import { htmlToMarkdown } from '#core/web/markdown.ts';
import { pageText } from '#core/web/page-text.ts';
import { bench, sharesOf } from '../support/fetching.ts';
import { frontEnd } from '../support/front-end.ts';
import { pdfOf } from '../support/pdf.ts';
import { project } from '../support/project.ts';
import { startProxy } from '../support/proxy.ts';
import { scratch } from '../support/scratch.ts';
import { redirect, serve, startSite } from '../support/site.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

// Every name leads to this machine, and no name server is asked.
vi.mock('node:dns/promises', () => ({ lookup: vi.fn(async () => [{ address: '127.0.0.1', family: 4 }]) }));
beforeEach(() => {
  vi.mocked(lookup).mockClear();
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, '');
});
afterEach(() => vi.unstubAllEnvs());

const endless: RequestListener = (_request, response) => {
  const write = () => response.write('more '.repeat(20_000), (error) => error || write());
  write();
};

test("npm's manual keeps every heading, block of code and table, and gains little beyond its words", async () => {
  // npm tells the commands that it runs where it is.
  const npm = execSync('npm exec --offline --no-update-notifier --call "node -p process.env.npm_execpath"', {
    encoding: 'utf8',
  });
  const manual = join(npm.trim(), '../../docs/output/commands');
  const pages = readdirSync(manual).map((file) => [file, readFileSync(join(manual, file), 'utf8')]);
  expect(pages.length).toBeGreaterThan(50);
  for (const [file, html] of pages) {
    const { ofPage, words } = sharesOf(file, html, htmlToMarkdown(html, new URL(file, 'http://docs.test/commands/')));
    // These pages are mostly prose, and the words alone of many are more than a third.
    expect(ofPage, file).toBeLessThan(Math.max(1 / 3, words * 1.25));
  }
  const html = readFileSync(join(manual, 'npm-ping.html'), 'utf8');
  const site = await startSite({ '/': html });
  expect(sharesOf('npm-ping', html, await bench(site.rule).text(site.url)).ofPage).toBeLessThan(1 / 3);
});

test('a page that is slow to convert holds up nothing else, and Stop or the time limit ends it', async () => {
  const page = (depth: number) => ({
    kind: 'html',
    bytes: Buffer.from('<div>'.repeat(depth)),
    url: new URL('http://docs.test'),
  });
  const stop = new AbortController();
  const stopped = expect(pageText(page(900_000), stop.signal)).rejects.toThrow(/aborted/);
  await expect(pageText(page(900_000), stop.signal, 100)).rejects.toThrow(/more than 0.1 s/);
  await expect(pageText(page(12_000), stop.signal)).rejects.toThrow(/deeply nested/);
  stop.abort();
  await stopped;
});

test('a page is reduced to its content, with usable links', () => {
  const html = `<title>Tab</title><base href="/v2/"><nav>Menu</nav><div role="main">
    <h1>Pool<a href="#pool">¶</a></h1><ul>${'<li><a href="#x">Entry</a>'.repeat(4)}</ul><!-- hidden --><script>run()</script>
    <p>Set max_size to 2<sup>8</sup>. See <a href="api.html">API</a>, <a href="api.html">again</a>, <a href="https://other.test/x">there</a>
    <a href="javascript:go()">or here</a>. <img alt="A chart" src="data:image/png;base64,AAAA"></p>
    <pre><code class="language-js">if (a &lt; b)\n  go();</code><code>second();</code><button>Copy</button></pre>
    <table><caption>Flags</caption><tr><th>Name<th>Use<tr><td><code>a|b</code><td>x|y<br>z</table>
    <table><tr><td><pre>one\ntwo</pre></table><details><summary><h2>More</h2></summary>Folded</details><h3><button>Why?</button></h3><h3>How<button>Copy</button></h3></div><footer>Legal</footer>`;
  expect(htmlToMarkdown(html, new URL('https://docs.test/pool'))).toBe(
    [
      '# Pool',
      'Set max_size to 2^8. See [API](/v2/api.html), again, [there](https://other.test/x) or here. [image: A chart]',
      '```js\nif (a < b)\n  go();\n\nsecond();\n```',
      'Flags',
      '| Name | Use |\n| - | - |\n| `a\\|b` | x\\|y z |',
      '```\none\ntwo\n```',
      '## More',
      'Folded',
      '### Why?',
      '### How\n',
    ].join('\n\n'),
  );
});

test('encodings, compression, PDFs and plain files come out as their text', async () => {
  const latin1 = (text: string) => Buffer.from(text, 'latin1');
  const cases: [RequestListener, string][] = [
    [serve('text/html; charset=ISO-8859-1', latin1('<p>caf\xe9 \x80 \x93q\x94')), 'café € “q”'],
    [serve('text/html', latin1('<meta charset="shift_jis"><p>\x93\xfa\x96\x7b')), '日本'],
    [serve('text/html; charset="utf-8"', '<meta charset="gbk"><p>né'), 'né'],
    [serve('text/html; charset=nonsense', '<p>né'), 'né'],
    [serve('text/plain; charset=latin1', Buffer.from('\uFEFFnaïve', 'utf16le')), 'naïve'],
    [serve('text/plain', '<meta charset="gbk"> é'), '<meta charset="gbk"> é'],
    [serve('', '<!DOCTYPE html><h1>Bare</h1>'), '# Bare'],
    [serve('video/mp2t', 'export const a = 1;'), 'export const a = 1;'],
    [serve('application/json', gzipSync('{"a":1}'), { 'content-encoding': 'gzip' }), '{"a":1}'],
    [serve('text/html', brotliCompressSync('<h2>Br</h2>'), { 'content-encoding': 'br' }), '## Br'],
    [serve('application/octet-stream', pdfOf(['One'], ['Two'])), '[Page 1 of 2]\nOne\n[Page 2 of 2]\nTwo'],
    [
      serve('text/html', '<title>App</title><div id=root></div>'),
      '[It has no text. It may need JavaScript, which fetch does not run.]',
    ],
  ];
  const site = await startSite(Object.fromEntries(cases.map(([page], index) => [`/${index}`, page])));
  const { text } = bench(site.rule);
  for (const [index, [, expected]] of cases.entries())
    expect(await text(`127.0.0.1:${site.port}/${index}#part`)).toBe(`[From ${site.url}/${index}]\n${expected}`);
});

test('what cannot be read ends in an error that names the cause, and its connection is closed', async () => {
  const closed: Promise<unknown>[] = [];
  const site = await startSite({
    '/endless': (request, response) => closed.push(once(response, 'close')) && endless(request, response),
    '/bomb': serve('text/html', gzipSync(' '.repeat(20e6)), { 'content-encoding': 'gzip' }),
    '/events': (_, response) =>
      closed.push(once(response.setHeader('content-type', 'text/event-stream'), 'close')) && response.flushHeaders(),
    '/binary': (_, response) =>
      closed.push(once(response, 'close')) && response.write(readFileSync('resources/icon.png')),
    '/a': redirect('/b'),
    '/b': redirect('/a'),
    '/far': (request, response) => redirect(`${request.url}?on`)(request, response),
    '/file': redirect('file:///notes.txt'),
    '/cut': (_, response) => response.writeHead(200, { 'content-length': 99 }).write('half', () => response.destroy()),
    '/garbled': serve('text/html', 'not gzip', { 'content-encoding': 'gzip' }),
    '/pdf': serve('application/pdf', '%PDF-1.4 broken'),
    '/odd': (_, response) => response.writeHead(999).write('no'),
    '/slow': (_, response) => response.write('a start'),
  });
  const { get } = bench(site.rule);
  const errors = {
    endless: /limit of 10 MB/,
    bomb: /limit of 5.0 MB/,
    events: /no end/,
    binary: /binary file/,
    a: /redirects in a loop/,
    far: /more than 10 times/,
    file: /redirects to, file:.*not an http/,
    cut: /failed: /,
    garbled: /failed: incorrect header/,
    odd: /failed: .*status/,
    [`long?${'a'.repeat(2000)}`]: /1900 characters/,
    missing: /HTTP 404.\n# No such page/,
  };
  for (const [path, text] of Object.entries(errors))
    expect(await get(`${site.url}/${path}`)).toEqual({ status: 'error', text: expect.stringMatching(text) });
  await Promise.all(closed);
  await expect(get(`${site.url}/pdf`)).rejects.toThrow(/could not be read as a PDF/);
  for (const url of ['README.md', 'file:///notes.txt', '']) expect((await get(url)).text).toMatch(/not an http/);
  const options = { refusal: async () => undefined, secrets: new Secrets(), signal: new AbortController().signal };
  await expect(download(new URL('/slow', site.url), { ...options, timeoutMs: 50 })).rejects.toThrow(/within 0.05 s/);
});

test('a name is looked up once and only when granted, and a public one may not lead to a private address', async () => {
  const site = await startSite({
    '/': 'Inside',
    '/out': (...args) => redirect(`http://docs.example.test:${site.port}/`)(...args),
  });
  const at = (host: string) => `http://${host}:${site.port}/`;
  expect(await bench().text(at('docs.example.test'))).toContain(`--allow host:docs.example.test:${site.port}`);
  expect(lookup).not.toHaveBeenCalled();

  const { text } = bench(site.rule, 'host:docs.example.test', 'host:wiki.internal');
  expect(await text(at('docs.example.test'))).toMatch(/public name, but it leads to the private address 127.0.0.1/);
  expect(await bench('host:wiki.internal').text(at('wiki.internal'))).toContain(`needs the rule ${site.rule}`);
  expect(site.hits).toEqual([]);
  expect(await text(`${site.url}/out`)).toMatch(/redirects to http:..docs.example.test.*private address/);
  vi.mocked(lookup).mockClear();
  expect(await text(at('wiki.internal'))).toContain('Inside');
  expect(lookup).toHaveBeenCalledOnce();
  expect(site.hits).toEqual(['/out', '/']);

  const inside = [
    '10.1.2.3',
    '172.31.0.1',
    '192.168.0.1',
    '169.254.1.1',
    '100.64.0.1',
    '0.0.0.0',
    '::',
    '::1',
    'fd00::1',
    'fe80::1',
    '::ffff:10.0.0.1',
    '::ffff:a00:1',
    '64:ff9b::a00:1',
  ];
  const outside = [
    '172.32.0.1',
    '203.0.113.7',
    '198.18.0.1',
    '2001:db8::1',
    '::ffff:203.0.113.7',
    '64:ff9b::cb00:7107',
  ];
  expect([...inside, ...outside].filter(isPrivateAddress)).toEqual(inside);
});

test("the user's proxy is used, also for a name that only it can look up", async () => {
  const site = await startSite({ '/': 'Through' });
  const proxy = await startProxy('http', site.url);
  onTestFinished(proxy.close);
  vi.stubEnv('HTTP_PROXY', `http://${proxy.host}`);
  const { text } = bench('host:docs.example.test');
  expect(await text('http://docs.example.test/')).toMatch(/private address/);
  vi.mocked(lookup).mockRejectedValueOnce(new Error('getaddrinfo ENOTFOUND'));
  expect(await text('http://docs.example.test/')).toContain('Through');
  expect(proxy.asked).toEqual(['docs.example.test:80']);
});

test('an intranet site under a public name needs a rule for its address too, also in full mode', async () => {
  const site = await startSite({ '/': 'Handbook' });
  // The proxy takes every connection to the site, so none goes to the address below.
  const proxy = await startProxy('http', site.url);
  onTestFinished(proxy.close);
  vi.stubEnv('HTTP_PROXY', `http://${proxy.host}`);
  const get = (tool) => {
    vi.mocked(lookup).mockResolvedValueOnce([{ address: '10.1.2.3', family: 4 }]);
    return tool.text('http://wiki.example.test/');
  };
  const full = bench();
  full.policy.mode = 'full';
  for (const tool of [bench('host:wiki.example.test'), full]) expect(await get(tool)).toMatch(/allow host:10.1.2.3$/);
  expect(site.hits).toEqual([]);
  expect(await get(bench('host:wiki.example.test', 'host:10.1.2.3'))).toContain('Handbook');
});

test('over HTTPS the certificate must be trusted, and be for the name that was asked for', async () => {
  const cwd = scratch();
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:wiki.internal';
  execFileSync('openssl', `${request} -keyout key -out cert`.split(' '), { cwd, stdio: 'pipe' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  const server = createServer({ key, cert }, ({ socket }, response) => response.end(`For ${socket.servername}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [{ port }, trusted] = [server.address(), getCACertificates()];
  onTestFinished(() => {
    server.close();
    setDefaultCACertificates(trusted);
  });
  const { text } = bench(`host:localhost:${port}`, 'host:wiki.internal', 'host:other.internal');
  expect(await text(`https://wiki.internal:${port}`)).toMatch(/failed: self-signed certificate/);
  setDefaultCACertificates([cert]);
  expect(await text(`https://wiki.internal:${port}`)).toContain('For wiki.internal');
  expect(await text(`https://other.internal:${port}`)).toMatch(/failed: .*does not match/);
});

test('an address that holds a secret is never sent, however it is encoded, and a page that holds one is masked', async () => {
  const secret = 'p4ss/W0rd+with space=é';
  const encoded = encodeURIComponent(secret);
  const site = await startSite({ '/on': redirect(`/?key=${encoded}`), '/shows': `<p>It is ${secret}` });
  const { text, context } = bench(site.rule);
  context.secrets.add(secret);
  const everyByte = Buffer.from(secret).toString('hex').replace(/../g, '%$&');
  const forms = [
    secret,
    encoded,
    encodeURIComponent(encoded),
    encoded.replace('%20', '+'),
    everyByte,
    `%zz${encoded}`,
    encoded.replace('W', '\nW'),
  ];
  for (const form of forms) expect(await text(`${site.url}/?key=${form}`), form).toMatch(/holds a secret/);
  expect(await text(site.url.replace('//', '//me:word@'))).toMatch(/does not sign in/);
  expect(site.hits).toEqual([]);
  expect(await text(`${site.url}/on`)).toMatch(/redirects to holds a secret/);
  expect(await text(`${site.url}/shows`)).toMatch(/It is \[secret/);
  expect(site.hits).toEqual(['/on', '/shows']);
});

test('a long page is read in parts from one download, and recall has all of it', async () => {
  const lines = Array.from({ length: 3000 }, (_, index) => `Zeile ${index} über 日本語`);
  const whole = [...lines, 'The carabiner comes last.'].join('\n');
  const pages = { '/long': serve('text/plain', whole) };
  const site = await startSite(pages);
  const url = `${site.url}/long`;
  const parts: string[] = [];
  const p = await project({
    replies: (_, index) => {
      if (index === 0) return call('fetch', { url, prompt: 'What is in it?' });
      pages['/long'] = serve('text/plain', 'Changed');
      const { tool, artifact } = p.log('tool_finished').at(-1).data;
      if (tool === 'recall') return say('Done.');
      const { text } = JSON.parse(readFileSync(join(p.sessionDir(), artifact), 'utf8')).observation;
      parts.push(text.replace(/\n\[.*\]$/, ''));
      const offset = /Read on with offset (\d+)/.exec(text)?.[1];
      return offset
        ? call('fetch', { url, offset })
        : call('recall', { record_seq: p.log('tool_finished')[0].seq, offset: 79_000 });
    },
  });
  await p.ask('Read it.');
  expect(parts).toHaveLength(4);
  expect(parts.join('')).toBe(`[From ${url}]\n${whole}`);
  expect(site.hits).toEqual(['/long']);
  expect(p.seen()).toMatch(/carabiner comes last.\n\[End of the record/);
});

test('with the sandbox off, each host of a redirect asks, a no reaches the model, and Stop or a crash leaves no question', async () => {
  const second = await startSite({ '/': '<h1>Moved here</h1>' });
  const first = await startSite({ '/': redirect(second.url) });
  const get = call('fetch', { url: first.url });
  const f = await frontEnd({ replies: [get, get, get, say('Going on.')] });
  const id = await f.begin('Read it.', { mode: 'read-only' });
  const question = (index: number) => vi.waitFor(() => f.log('connection_requested')[index].data, 20_000);
  const decide = async (index: number, decision: object) =>
    f.api.call('session.decide', { id, callId: (await question(index)).call_id, ...decision });

  expect(await question(0)).toMatchObject({ rules: [first.rule], preview: { command: `fetch ${first.url}/` } });
  expect(first.hits).toEqual([]);
  await decide(0, { approved: true, always: 'session' });
  await decide(1, { approved: false, reason: 'Not that one' });
  expect(second.hits).toEqual([]);
  await decide(2, { approved: true });
  expect((await question(3)).rules).toEqual([second.rule]);
  expect(f.seen()).toMatch(/did not allow.*Not that one[\s\S]*# Moved here/);

  const crashed = scratch();
  cpSync(f.home, crashed, { recursive: true });
  await f.api.call('session.stop', { id });
  expect(f.log('tool_finished').at(-1).data.cancelled).toBe(true);
  expect((await f.api.call('session.open', { id })).state.connections).toEqual([]);

  const core = openCore({ home: crashed, env: f.env });
  onTestFinished(() => core.close());
  const api = core.connect(() => {});
  expect(await api.call('session.untilNeeded', { id, resume: true })).toMatchObject({ kind: 'answer' });
  expect((await api.call('session.open', { id })).state.connections).toEqual([]);
  expect(second.hits).toEqual(['/']);
});

test.each(['', 'off'])(
  "the built command reads the session's own server unasked, a granted one, and no other (BELAY_SANDBOX=%s)",
  async (BELAY_SANDBOX) => {
    const [granted, other] = [await startSite({ '/': '<h1>Granted</h1>' }), await startSite({})];
    const server =
      "require('http').createServer((_, out) => out.end('<html><h1>Own')).listen(0, function () { require('fs').writeFileSync('port', String(this.address().port)) })";
    const p = await project({
      env: { BELAY_SANDBOX },
      files: { 'server.cjs': server, 'wait.sh': 'until test -s port; do sleep 0.1; done' },
      replies: (_, index) =>
        [
          () =>
            calls(
              call('bash', { command: 'node server.cjs', background: true }),
              call('bash', { command: 'sh wait.sh' }),
            ),
          () =>
            calls(
              ...[`http://localhost:${p.read('port')}`, granted.url, other.url].map((url) => call('fetch', { url })),
            ),
          () => say('Done.'),
        ][index](),
    });
    const rules = [granted.rule, 'node', 'sh'].flatMap((rule) => ['--allow', rule]);
    expect((await p.run(...rules, 'Look.')).code).toBe(0);
    expect(p.seen()).toMatch(new RegExp(`# Own.*# Granted.*--allow ${other.rule}`, 's'));
    expect(other.hits).toEqual([]);
  },
);

test('a session keeps the tools that it had in the app, so the command line can take a turn with no compaction', async () => {
  const p = await project({ replies: [say('One.'), call('browser', { action: 'read' }), say('Two.')] });
  const core = openCore({ home: p.home, env: p.env, browser: { order: vi.fn(), listen: vi.fn() } });
  const api = core.connect(() => {});
  const { id } = await api.call('session.start', { workspace: p.workspace, text: 'First.' });
  await api.call('session.untilNeeded', { id });
  await core.close();
  expect((await p.run('--session', id, 'Second.')).code).toBe(0);
  expect(p.log('setup')).toHaveLength(1);
  expect(p.seen()).toContain('works only in the app');
});
