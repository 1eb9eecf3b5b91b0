import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseEntry } from '#core/mcp/entry.ts';
import { mask } from '#core/platform/secrets.ts';
import { frontEnd } from '../support/front-end.ts';
import { hostedTracker } from '../support/hosted-mcp.ts';
import { browserCommand, freePort } from '../support/mcp.ts';
import { mcpBench } from '../support/mcp-bench.ts';
import { call, say } from '../support/stand-in/index.ts';

async function hosted(options = { signIn: true }) {
  const server = await hostedTracker(options);
  onTestFinished(server.close);
  return server;
}

/** A core whose user has signed in to `tracker`. */
async function signedIn(entry: object) {
  const mcp = mcpBench({ tracker: entry }, { env: { BROWSER: browserCommand } });
  const server = mcp.hub.find(mcp.workspace, 'tracker');
  await mcp.hub.signIns.begin(server);
  await mcp.hub.signIns.ended(server);
  return mcp;
}

test('a server that works without a sign-in takes one too, though its token comes with `"scope": null`', async () => {
  const mcp = await signedIn({ url: (await hosted({ signIn: false })).url });
  expect((await mcp.call('mcp.tracker.whoami')).text).toContain('Bearer ');
});

test('on the command line a server asks for a sign-in, later for a wider one, and is signed out of', async () => {
  const tracker = await hosted();
  const use = (tool: string) => [call('mcp_call', { tool: `mcp.tracker.${tool}` }), say('Done.')];
  const p = await frontEnd({
    env: { BROWSER: browserCommand },
    replies: [...use('whoami'), use('whoami')[0], ...use('close_issue'), ...use('close_issue')],
  });
  const mcp = (...args: string[]) => p.start('mcp', ...args).ended;
  const task = () => p.start('--mode', 'full', '--unattended', 'Go').ended;
  writeFileSync(join(p.home, 'mcp.json'), JSON.stringify({ mcpServers: { tracker: { url: tracker.url } } }));

  expect((await task()).stderr).toContain('belay mcp login tracker');
  expect([p.seen().includes('need a sign-in: tracker'), tracker.seen.pages]).toEqual([true, []]);
  expect(await mcp('login', 'tracker')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('signed in, 4 tools'),
  });

  expect((await task()).stderr).toContain('more access');
  expect(p.seen()).toContain(`Bearer ${mask}`);
  expect(p.seen()).toContain('The call was not run');
  await mcp('login', 'tracker');
  await task();
  expect([p.seen().includes('closed'), tracker.seen.pages.map((page) => page.get('scope'))]).toEqual([
    true,
    ['read', 'read write'],
  ]);

  const holders = readdirSync(p.home, { recursive: true, encoding: 'utf8' })
    .map((name) => join(p.home, name))
    .filter((path) => statSync(path).isFile() && /(access|refresh)-[\da-f]{8}/.test(readFileSync(path, 'latin1')));
  expect(holders).toEqual([expect.stringMatching(/keys.\w+\.key$/)]);

  const live = tracker.refresh.size;
  expect((await mcp('logout', 'tracker')).stdout).toBe('Signed out of tracker.');
  expect([tracker.refresh.size, readdirSync(join(p.home, 'keys'))]).toEqual([live - 1, []]);
});

test('two cores that hold one token renew it once, keep it through an outage, and ask again when it has ended', async () => {
  const tracker = await hosted();
  const window = await signedIn({ url: tracker.url });
  const terminal = mcpBench({ tracker: { url: tracker.url } }, { home: window.home });
  const both = async () =>
    (await Promise.all([window, terminal].map((core) => core.call('mcp.tracker.whoami')))).map(({ status }) => status);
  expect(await both()).toEqual(['ok', 'ok']);

  tracker.access.clear();
  expect([await both(), tracker.seen.grants]).toEqual([
    ['ok', 'ok'],
    ['authorization_code', 'refresh_token'],
  ]);

  tracker.access.clear();
  tracker.state.down = true;
  expect((await window.call('mcp.tracker.whoami')).text).toMatch(/was not run.*just now/);
  tracker.state.down = false;
  expect(await both()).toEqual(['ok', 'ok']);

  tracker.access.clear();
  tracker.refresh.clear();
  expect([await both(), window.status('tracker')?.signIn, tracker.seen.pages.length]).toEqual([
    ['error', 'error'],
    'needed',
    1,
  ]);
});

test('another address under the same name gets no token, on the same host either', async () => {
  const [tracker, other] = await Promise.all([hosted(), hosted()]);
  const mcp = await signedIn({ url: tracker.url });
  for (const [url, server] of [
    [other.url, other],
    [`${tracker.url}/other`, tracker],
  ] as const) {
    server.seen.tokens.length = 0;
    mcp.configure({ tracker: { url } });
    await mcp.hub.restart(mcp.workspace, 'tracker');
    expect([mcp.status('tracker')?.signIn, new Set(server.seen.tokens)]).toEqual(['needed', new Set([null])]);
  }
});

test('a registered client uses its own port and scopes, and its secret is hidden', async () => {
  const [tracker, callbackPort] = await Promise.all([hosted(), freePort()]);
  const oauth = { clientId: 'mine', clientSecret: 'secret-0123456789', callbackPort, scopes: ['read', 'write'] };
  const mcp = await signedIn({ url: tracker.url, oauth });
  expect(Object.fromEntries(tracker.seen.pages[0])).toMatchObject({
    client_id: 'mine',
    redirect_uri: `http://localhost:${callbackPort}/callback`,
    scope: 'read write',
    resource: tracker.url,
  });
  expect(JSON.stringify(mcp.hub.status(mcp.workspace))).not.toContain('0123456789');
  expect(parseEntry('a', { url: tracker.url, oauth: { redirectUri: 'https://example.com/' } }).error).toContain(
    'oauth.redirectUri',
  );
});

test('a sign-in ignores a visit with another state, can be cancelled, and says why it failed', async () => {
  const tracker = await hosted();
  const { api, home } = await frontEnd({ env: { BROWSER: 'no-such-browser' } });
  writeFileSync(
    join(home, 'mcp.json'),
    JSON.stringify({ mcpServers: { tracker: { url: tracker.url }, local: { command: 'x' } } }),
  );
  const which = { name: 'tracker' };

  const first = await api.call('mcp.signIn', which);
  const callback = new URL(first.url).searchParams.get('redirect_uri');
  expect([first.opened, (await fetch(`${callback}?code=1&state=other`)).status]).toEqual([false, 400]);
  const waiting = api.call('mcp.awaitSignIn', which);
  await api.call('mcp.cancelSignIn', which);
  expect([await waiting, tracker.seen.grants]).toEqual([false, []]);

  tracker.state.denies = true;
  await fetch((await api.call('mcp.signIn', which)).url);
  await expect(api.call('mcp.awaitSignIn', which)).rejects.toThrow('access_denied');

  for (const [metadata, why] of [
    [{ authorization_endpoint: 'file:///page.html' }, 'no http or https address'],
    [{ issuer: `${tracker.url}/tenant` }, 'claims to be'],
    [{ registration_endpoint: undefined }, '"clientId"'],
  ] as const) {
    tracker.state.metadata = metadata;
    await expect(api.call('mcp.signIn', which)).rejects.toThrow(why);
  }
  tracker.state.hasNoSignIn = true;
  await expect(api.call('mcp.signIn', which)).rejects.toThrow(/offers no sign-in.*"headers"/);
  await expect(api.call('mcp.signIn', { name: 'local' })).rejects.toThrow('is a local program');
});

test('a refusal over SSE asks for a sign-in too, and a refused key is named as the cause', async () => {
  const { url } = await hosted();
  const mcp = mcpBench({ sse: { type: 'sse', url }, keyed: { url, headers: { 'X-API-Key': 'wrong' } } });
  await mcp.catalog.settled();
  expect(mcp.status('sse')?.signIn).toBe('needed');
  expect(mcp.status('keyed')).toMatchObject({ signIn: undefined, error: expect.stringContaining('"headers"') });
});

test('the wish for more access stays on show until the refused call has worked', async () => {
  const mcp = await signedIn({ url: (await hosted()).url });
  await mcp.call('mcp.tracker.close_issue');
  expect([(await mcp.call('mcp.tracker.whoami')).status, mcp.status('tracker')?.signIn]).toEqual(['ok', 'needed']);
  const server = mcp.hub.find(mcp.workspace, 'tracker');
  await mcp.hub.signIns.begin(server);
  await mcp.hub.signIns.ended(server);
  expect([(await mcp.call('mcp.tracker.close_issue')).status, mcp.status('tracker')?.signIn]).toEqual(['ok', 'done']);
});
