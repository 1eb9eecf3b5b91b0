import { execSync, spawnSync } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { isPrivateAddress } from '#core/platform/addresses.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { Connections } from '#core/sandbox/connections.ts';
import { fetchTool } from '#core/tools/fetch.ts';
import { download } from '#core/web/download.ts';
import { htmlToMarkdown } from '#core/web/markdown.ts';
import { frontEnd } from '../support/front-end.ts';
import { pdfOf } from '../support/pdf.ts';
import { project } from '../support/project.ts';
import { startProxy } from '../support/proxy.ts';
import { scratch } from '../support/scratch.ts';
import { redirect, serve, startSite } from '../support/site.ts';
import { call, calls, say } from '../support/stand-in/index.ts';
import { toolBench } from '../support/tool-context.ts';

// Every name leads to this machine, and no name server is asked.
vi.mock('node:dns/promises', () => ({ lookup: vi.fn(async () => [{ address: '127.0.0.1', family: 4 }]) }));
beforeEach(() => {
  vi.mocked(lookup).mockClear();
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, '');
});
afterEach(() => vi.unstubAllEnvs());

/** The tool with these rules, and nobody to ask. */
function bench(...allow: string[]) {
  const { context, call: run } = toolBench(scratch());
  const connections = new Connections({
    root: context.workspace,
    policy: () => ({ mode: 'edit', allow, deny: [] }),
    canAsk: () => false,
  });
  const tool = fetchTool({ connections, isOpenTo: async () => false });
  const get = (url: string, offset?: number) => run(tool, { url, offset });
  return { context, get, text: async (url: string) => (await get(url)).text };
}

const endless: RequestListener = (_request, response) => {
  const write = () => response.write('more '.repeat(20_000), (error) => error || write());
  write();
};

/** Serves pages from a folder, checks that each keeps its structure, and gives the share of its size that is left. */
async function sharesOf(folder: string, files: string[]) {
  const pages = Object.fromEntries(files.map((file) => [`/${file}`, readFileSync(join(folder, file), 'utf8')]));
  const site = await startSite(pages);
  const { get, context } = bench(site.rule);
  const count = (pattern: RegExp, source: string) => source.match(pattern)?.length ?? 0;
  const shares = [];
  for (const [path, html] of Object.entries(pages)) {
    const { text, full_output } = await get(site.url + path);
    const markdown = full_output ? String(context.folder.readArtifact(full_output)) : text;
    const prose = markdown.replace(/^[ >-]*(`{3,}).*\n[\s\S]*?^[ >]*\1$/gm, '<pre>');
    const content = (/<main.*<\/main>/s.exec(html)?.[0] ?? html).replace(/<(script|style).*?<\/\1>/gs, '');
    expect(count(/<pre>/g, prose), path).toBe(count(/<pre[ >]/g, content));
    expect(count(/^[ >-]*#{1,6} /gm, prose), path).toBe(count(/<h[1-6][ >]/g, content));
    expect(count(/^\| :?-/gm, prose), path).toBe(count(/<table/g, content));
    expect(prose).not.toMatch(/<\/(div|span|p)>|font-family/);
    shares.push({ ofPage: markdown.length / html.length, words: content.replace(/<[^>]*>/g, '').length / html.length });
  }
  return shares;
}

test("npm's manual keeps every heading, block of code and table, and gains little beyond its words", async () => {
  // npm tells the commands that it runs where it is.
  const npm = execSync('npm exec --offline --no-update-notifier --call "node -p process.env.npm_execpath"', {
    encoding: 'utf8',
  });
  const manual = join(npm.trim(), '../../docs/output/commands');
  const shares = await sharesOf(manual, readdirSync(manual));
  expect(shares.length).toBeGreaterThan(50);
  // These pages are mostly prose, and the words alone of many are more than a third.
  for (const { ofPage, words } of shares) expect(ofPage).toBeLessThan(Math.max(1 / 3, words * 1.25));
});

// Tests have a scratch home, and the toolchain is in the real one.
const env = { RUSTUP_HOME: join(userInfo().homedir, '.rustup'), RUSTUP_AUTO_INSTALL: '0', ...process.env };
const rustDocs = join(
  String(spawnSync('rustc', ['--print', 'sysroot'], { env }).stdout).trim(),
  'share/doc/rust/html/std',
);
test.runIf(existsSync(rustDocs))(
  "so does Rust's reference, where it is installed, and every page is under a third",
  async () => {
    const shares = await sharesOf(rustDocs, [
      'fs/struct.File.html',
      'time/struct.Instant.html',
      'sync/struct.Mutex.html',
    ]);
    for (const { ofPage } of shares) expect(ofPage).toBeLessThan(1 / 3);
  },
);

test('a page is reduced to its content, with usable links', () => {
  const html = `<title>Tab</title><base href="/v2/"><nav>Menu</nav><div role="main">
    <h1>Pool<a href="#pool">¶</a></h1><ul>${'<li><a href="#x">Entry</a>'.repeat(4)}</ul><!-- hidden --><script>run()</script>
    <p>Set max_size to 2<sup>8</sup>. See <a href="api.html">API</a>, <a href="api.html">again</a>, <a href="https://other.test/x">there</a>
    <a href="javascript:go()">or here</a>. <img alt="A chart" src="data:image/png;base64,AAAA"></p>
    <pre><code class="language-js">if (a &lt; b)\n  go();</code><code>second();</code><button>Copy</button></pre>
    <table><caption>Flags</caption><tr><th>Name<th>Use<tr><td><code>a|b</code><td>x|y<br>z</table>
    <table><tr><td><pre>one\ntwo</pre></table><details><summary><h2>More</h2></summary>Folded</details></div><footer>Legal</footer>`;
  expect(htmlToMarkdown(html, new URL('https://docs.test/pool'))).toBe(
    [
      '# Pool',
      'Set max_size to 2^8. See [API](/v2/api.html), again, [there](https://other.test/x) or here. [image: A chart]',
      '```js\nif (a < b)\n  go();\n\nsecond();\n```',
      'Flags',
      '| Name | Use |\n| - | - |\n| `a\\|b` | x\\|y z |',
      '```\none\ntwo\n```',
      '## More',
      'Folded\n',
    ].join('\n\n'),
  );
  expect(() => htmlToMarkdown('<div>'.repeat(300_000), new URL('https://docs.test'), 200)).toThrow(/deeply nested/);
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

test("the built command reads the session's own server unasked, a granted one, and no other", async () => {
  const [granted, other] = [await startSite({ '/': '<h1>Granted</h1>' }), await startSite({})];
  const server =
    "require('http').createServer((_, out) => out.end('<html><h1>Own')).listen(0, function () { require('fs').writeFileSync('port', String(this.address().port)) })";
  const p = await project({
    env: { BELAY_SANDBOX: '' },
    files: { 'server.cjs': server },
    replies: (_, index) =>
      [
        () =>
          calls(
            call('bash', { command: 'node server.cjs', background: true }),
            call('bash', { command: 'until test -s port; do sleep 0.1; done' }),
          ),
        () =>
          calls(...[`http://localhost:${p.read('port')}`, granted.url, other.url].map((url) => call('fetch', { url }))),
        () => say('Done.'),
      ][index](),
  });
  expect((await p.run('--allow', granted.rule, 'Look.')).code).toBe(0);
  expect(p.seen()).toMatch(new RegExp(`# Own.*# Granted.*--allow ${other.rule}`, 's'));
  expect(other.hits).toEqual([]);
});
