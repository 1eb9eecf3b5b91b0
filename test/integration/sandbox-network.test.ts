import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { cliPath } from '../support/belay.ts';
import { bubblewrapWorks } from '../support/bubblewrap.ts';
import { startProxy } from '../support/proxy.ts';
import { sandboxedProject, startService } from '../support/sandboxed.ts';

beforeEach(({ skip }) => skip(!bubblewrapWorks, 'bubblewrap cannot start here'));

/** Prints the page at its first argument. A second one makes it go through the proxy even for this machine. */
const files = {
  'get.js': `const [url, viaProxy] = process.argv.slice(2);
    const proxy = new URL(process.env.HTTP_PROXY);
    const print = (response) => response.pipe(process.stdout);
    const direct = new (require('http').Agent)();
    if (viaProxy) require('http').get({ host: proxy.hostname, port: proxy.port, path: url, agent: direct }, print);
    else fetch(url).then((response) => response.text()).then(console.log);`,
  'tunnel.js': `const { hostname: host, port } = new URL(process.env.HTTP_PROXY);
    require('http').request({ host, port, method: 'CONNECT', path: process.argv[2], agent: new (require('http').Agent)() })
      .on('connect', ({ statusCode }, socket) => { console.log(statusCode); socket.destroy(); }).end();`,
  'serve.js': `const server = require('http').createServer((request, response) => request.url === '/' ? response.end('own') : request.pipe(response));
    server.listen(0, () => console.log('port=' + server.address().port));`,
};

test('with nobody to ask, a connection is refused and the result names the rule', async () => {
  const [granted, other] = [await startService(), await startService()];
  const project = await sandboxedProject({ files });
  const get = (port: number) => [
    `node get.js http://127.0.0.1:${port}/`,
    `node get.js http://localhost:${port}/ proxy`,
  ];
  const { results } = await project.work(
    [...get(granted.port), ...get(other.port)],
    ...['--allow', `host:localhost:${granted.port}`],
  );
  for (const text of results.slice(0, 2)) expect(text).toBe('served\n[exit 0]');
  for (const text of results.slice(2)) expect(text).toContain(`--allow host:localhost:${other.port}`);
  expect([granted.hits, other.hits]).toEqual([['/', '/'], []]);
});

test('the command waits for the answer, beyond its time limit, and "once" ends with it', async () => {
  const { port, hits } = await startService();
  const project = await sandboxedProject({ files });
  const { api, ask, next, decide } = project.open();
  const get = `node get.js http://localhost:${port}/`;
  const [first, second] = [next('connection_requested'), next('connection_requested')];
  const done = ask({ command: `${get}a; ${get}b`, timeout: 5 }, `${get}c`);

  const { call_id, preview, rules } = await first;
  expect([preview, rules]).toMatchObject([{ kind: 'host', host: 'localhost', port }, [`host:localhost:${port}`]]);
  const { state, live } = await api.call('session.open', { id: project.sessionId() });
  expect([state.connections?.length, live.running, hits]).toEqual([1, true, []]);
  await decide({ callId: call_id, approved: true });
  await decide({ callId: (await second).call_id, approved: false, reason: 'That is production' });

  const results = await done;
  expect(results[0]).toBe('served\nserved\n[exit 0]');
  expect(results[1]).toMatch(/did not allow host:localhost.*That is production/s);
  expect(hits).toEqual(['/a', '/b']);
  expect(project.log('approval_decided').map(({ data }) => data.approved)).toEqual([true, false]);
});

test('Stop withdraws the question, and a command that gave up can be run again', async () => {
  const { port, hits } = await startService();
  const project = await sandboxedProject({ files });
  const { api, ask, next, decide } = project.open();
  const get = `node get.js http://localhost:${port}/`;
  const stopped = ask(get);
  await next('connection_requested');
  await api.call('session.stop', { id: project.sessionId() });
  await stopped;
  expect((await api.call('session.open', { id: project.sessionId() })).state.connections).toEqual([]);

  const done = ask(`${get}early & until [ -e go ]; do sleep 0.05; done; kill $!; wait; echo over; false`, `${get}late`);
  const { call_id: callId } = await next('connection_requested');
  writeFileSync(join(project.workspace, 'go'), '');
  const live = async () => (await api.call('session.open', { id: project.sessionId() })).live;
  await expect.poll(live, { timeout: 30_000 }).toEqual({ running: true, commandRunning: false });
  await decide({ callId, approved: true });
  expect(await done).toEqual([expect.stringContaining('Run it again'), 'served\n[exit 0]']);
  expect(hits).toContain('/late');
});

test('its own server is reached from outside, and from the place where git writes', async () => {
  const project = await sandboxedProject({ files });
  project.commitAll();
  const { ask } = project.open();
  const [started = ''] = await ask('node serve.js >/tmp/log & until grep port= /tmp/log; do sleep 0.05; done');
  const url = `http://localhost:${/port=(\d+)/.exec(started)?.[1]}/`;
  expect(await (await fetch(url)).text()).toBe('own');
  const body = Buffer.alloc(20e6, 'abc');
  expect(Buffer.from(await (await fetch(`${url}echo`, { method: 'POST', body })).arrayBuffer()).equals(body)).toBe(
    true,
  );
  const hook = `#!/bin/sh\nnode get.js ${url}`;
  writeFileSync(join(project.workspace, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
  const results = await ask(`node get.js ${url}`, `node get.js ${url} proxy`, 'git commit -qm Next --allow-empty');
  expect(results.map((text) => text.replace(/\n\[HEAD moved.*/, ''))).toEqual(Array(3).fill('own\n[exit 0]'));
  expect(project.log('connection_requested')).toEqual([]);
  await ask({ command: '', reset: true });
  await expect(fetch(url)).rejects.toThrow();
});

test('the network comes back after a command has ended the bridge', async () => {
  const { port } = await startService();
  const project = await sandboxedProject({ files });
  const kill =
    'for p in /proc/[0-9]*; do [ "$(cat $p/comm)" = belay-bridge ] && kill -9 "$(basename $p)"; done; sleep 0.3';
  const { results } = await project.work([kill, `node get.js http://localhost:${port}/`], '--allow', 'host:localhost');
  expect(results[1]).toBe('served\n[exit 0]');
});

test.each(['http', 'socks5'] as const)(
  "other hosts are reached through the user's %s proxy, and deny wins",
  async (kind) => {
    const service = await startService();
    const upstream = await startProxy(kind, `http://127.0.0.1:${service.port}`);
    onTestFinished(() => upstream.close());
    const project = await sandboxedProject({ files, env: { HTTPS_PROXY: `${kind}://${upstream.host}` } });
    const rules = { allow: ['host:a.example', 'host:b.example'], deny: ['host:b.example'] };
    writeFileSync(join(project.home, 'settings.json'), JSON.stringify({ workspaces: { [project.workspace]: rules } }));
    const { results } = await project.work(['a', 'b', 'c'].map((name) => `node tunnel.js ${name}.example:443`));
    expect(results).toEqual([
      '200\n[exit 0]',
      expect.stringMatching(/^403.*rules deny host:b.example/s),
      expect.stringMatching(/^403.*--allow host:c.example\]/s),
    ]);
    expect(upstream.asked).toEqual(['a.example:443']);
  },
);

test("on a terminal, a project's registries are one question", async () => {
  const service = await startService();
  const upstream = await startProxy('http', `http://127.0.0.1:${service.port}`);
  onTestFinished(() => upstream.close());
  const project = await sandboxedProject({
    files: { ...files, 'Cargo.toml': '' },
    env: { HTTPS_PROXY: `http://${upstream.host}` },
  });
  const hosts = ['pypi.org:443', 'files.pythonhosted.org:443', 'index.crates.io:443'];
  project.plan(hosts.map((host) => `node tunnel.js ${host}`).join('; '));
  const terminal = spawn(process.execPath, [cliPath, 'Work'], { cwd: project.workspace, env: project.env });
  let screen = '';
  terminal.onData((text) => {
    if (!screen.includes('Allow?') && (screen + text).includes('Allow?')) terminal.write('y\r');
    screen += text;
  });
  expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 0 });
  expect(screen).toContain('a package registry (PyPI, crates.io)');
  expect([project.log('connection_requested').length, upstream.asked]).toEqual([1, hosts]);
});
