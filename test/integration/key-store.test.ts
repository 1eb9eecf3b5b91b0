import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { KeyStore } from '#core/platform/key-store.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { startProject } from '../support/belay.ts';
import { canStartKeyring, startKeyring } from '../support/keyring.ts';
import { scratch } from '../support/scratch.ts';
import { GENERATOR_KEY, say } from '../support/stand-in/index.ts';

const inMemory = { withoutKeyring: 'memory' } as const;
const inFile = { withoutKeyring: 'file' } as const;
const open = (home: string, secrets = new Secrets()) => new KeyStore(home, secrets);
const filesIn = (home: string) =>
  readdirSync(join(home, 'keys'))
    .filter((name) => name.endsWith('.key'))
    .map((name) => join(home, 'keys', name));

async function useKeyring() {
  const keyring = await startKeyring();
  onTestFinished(keyring.close);
  for (const [name, value] of Object.entries(keyring.env)) vi.stubEnv(name, value);
  return keyring;
}

afterEach(() => vi.unstubAllEnvs());

test('with no keyring, a key lasts for the run and a token goes in a private file', async () => {
  const home = scratch();
  const store = open(home);
  await store.set('model', 'model-key-1', inMemory);
  await store.set('server', 'server-token', inFile);
  expect([await store.get('model'), await store.isPersistent()]).toEqual(['model-key-1', false]);
  expect([open(home).names(), await open(home).get('server')]).toEqual([['server'], 'server-token']);
  if (process.platform !== 'win32') expect(statSync(filesIn(home)[0]).mode & 0o777).toBe(0o600);
  store.delete('server');
  expect(open(home).names()).toEqual([]);
});

describe.runIf(canStartKeyring)('with a real keyring', () => {
  test('long keys of two writers at once are encrypted, masked, bound to their names, and move with the folder', async () => {
    await useKeyring();
    const first = scratch();
    const long = `token-${'x'.repeat(6000)}`;
    await Promise.all([open(first).set('a', long, inFile), open(first).set('b', 'second-key', inMemory)]);
    await open(scratch()).set('b', 'of-another-home', inMemory);
    const home = join(scratch(), 'moved');
    renameSync(first, home);
    const store = open(home);
    expect([await store.get('a'), await store.get('b')]).toEqual([long, 'second-key']);

    await store.set('a', 'replaced-key', inMemory);
    await store.set('b', 'unused-in-this-run', inMemory);
    const secrets = new Secrets();
    await open(home, secrets).get('a');
    expect(secrets.redact('replaced-key unused-in-this-run')).not.toMatch(/replaced|unused/);

    const files = filesIn(home);
    const texts = files.map((file) => readFileSync(file, 'utf8'));
    expect(texts.join()).not.toMatch(/replaced|unused/);
    for (const [index, file] of files.entries()) writeFileSync(file, texts[1 - index]);
    await expect(open(home).get('a')).rejects.toThrow('is damaged');
  });

  test('a silent, locked, missing or emptied keyring is named, and nothing is lost or written in the clear', async () => {
    const keyring = await useKeyring();
    const home = scratch();
    await open(home).set('a', 'first-key', inMemory);
    const store = open(home);
    keyring.freeze();
    await expect(store.set('b', 'a-token-1', inFile)).rejects.toThrow('does not answer');
    keyring.thaw();
    expect(await store.get('a')).toBe('first-key');
    keyring.lock();
    await expect(open(home).get('a')).rejects.toThrow('Unlock it');
    await expect(open(home).set('b', 'a-token-1', inFile)).rejects.toThrow('was not saved');
    keyring.close();
    await expect(open(home).get('a')).rejects.toThrow('cannot be reached');
    // The kernel's keyring would take it, and forget it at the next restart.
    await open(home).set('c', 'for-this-run', inMemory);
    expect(open(home).names()).toEqual(['a']);

    await useKeyring();
    await expect(open(home).get('a')).rejects.toThrow('Enter it again');
    await open(home).set('a', 'entered-again', inMemory);
    expect(await open(home).get('a')).toBe('entered-again');
  });

  test('held keys are reported as unsaved until they are on disk, and replace older files of their names', async () => {
    const keyring = await useKeyring();
    const home = scratch();
    await open(home).set('a', 'older-key', inMemory);
    const held = { a: 'newer-key', b: 'of-no-provider' };
    const reports = [];
    const adopting = () => new KeyStore(home, new Secrets(), (unsaved) => reports.push(unsaved));
    keyring.lock();
    const locked = adopting();
    await expect(locked.adopt(held)).rejects.toThrow('was not saved');
    keyring.close();
    await adopting().adopt(held);
    expect([await locked.get('a'), reports.splice(0)]).toEqual(['newer-key', [held, held]]);

    // This one cannot open the older file.
    await useKeyring();
    await adopting().adopt(held);
    expect(reports).toEqual([{ b: held.b }, {}, {}]);
    expect([await open(home).get('a'), await open(home).get('b')]).toEqual([held.a, held.b]);
  });

  test('the command asks the keyring only when no variable gives the key, and Ctrl-C ends the wait', async () => {
    const keyring = await useKeyring();
    const project = await startProject({ replies: [say('Done.')], env: keyring.env });
    onTestFinished(project.close);
    const { LLM_BASE_URL: baseUrl, LLM_PROVIDER: provider } = project.standIn.env;
    writeFileSync(
      join(project.home, 'settings.json'),
      JSON.stringify({ providers: { own: { provider, baseUrl, model: 'm' } } }),
    );
    await open(project.home).set(project.standIn.url, 'a-saved-key', inMemory);
    keyring.lock();
    Object.assign(project.env, { LLM_BASE_URL: undefined, LLM_PROVIDER: undefined });
    expect((await project.run('Hello')).result.summary).toBe('Done.');
    expect(project.standIn.requests[0].headers.authorization).toBe(`Bearer ${GENERATOR_KEY}`);
    project.env.LLM_API_KEY = undefined;
    expect((await project.run('Hello')).result).toMatchObject({ summary: expect.stringContaining('Unlock it') });

    keyring.hang();
    const waiting = project.start('--json', 'Hello');
    const helpers = () => spawnSync('pgrep', ['-P', `${waiting.child.pid}`, '-f', 'AsyncEntry']).stdout.toString();
    await expect.poll(helpers, { timeout: 30_000 }).not.toBe('');
    waiting.child.kill('SIGINT');
    expect((await waiting.ended).result.status).toBe('cancelled');
  });
});
