import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { KeyStore } from '#core/platform/key-store.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { expect, test } from '../support/app.ts';
import { cliPath } from '../support/belay.ts';
import { canStartKeyring, startKeyring } from '../support/keyring.ts';
import { scratch } from '../support/scratch.ts';
import { GENERATOR_KEY, say } from '../support/stand-in/index.ts';

test("version 0.1's key and a new one outlast a restart, and work in the command", async ({ launch }) => {
  test.skip(!canStartKeyring, 'Only on Linux can a test start a keyring of its own.');
  const keyring = await startKeyring();
  try {
    const replies = ['OK', 'With the old key', 'OK', 'OK', 'With the new key'].map((text) => say(text));
    const app = await launch({ models: 'none', replies, env: keyring.env, args: ['--password-store=gnome-libsecret'] });
    const { home, standIn } = app;
    const cli = async () => {
      const env = { PATH: process.env.PATH, HOME: scratch(), BELAY_HOME: home, BELAY_SANDBOX: 'off', ...keyring.env };
      return (await promisify(execFile)(process.execPath, [cliPath, 'Hello'], { cwd: scratch(), env })).stdout.trim();
    };
    const testAndSave = async (key?: string) => {
      await app.page.getByRole('button', { name: 'Change model' }).click();
      await app.page.getByRole('button', { name: /^Change 127/ }).click();
      await expect(app.page.getByText('Encrypted by your system')).toBeVisible();
      if (key) await app.page.getByLabel('API key').fill(key);
      await app.page.getByRole('button', { name: 'Test and save' }).click();
      await expect(app.page.getByText('Saved. deepseek-flash answered')).toBeVisible();
    };

    // The two files as version 0.1 wrote them.
    const generator = { baseUrl: standIn.env.LLM_BASE_URL, model: 'deepseek-flash', thinking: true };
    await app.electron.evaluate(
      ({ safeStorage }, { home, settings, keys }) => {
        const { writeFileSync } = process.getBuiltinModule('node:fs');
        writeFileSync(`${home}/settings.json`, settings);
        writeFileSync(`${home}/keys.bin`, safeStorage.encryptString(keys));
      },
      { home, settings: JSON.stringify({ generator }), keys: JSON.stringify({ [standIn.url]: GENERATOR_KEY }) },
    );
    await app.restart();
    await testAndSave();
    await expect.poll(() => existsSync(join(home, 'keys.bin'))).toBe(false);
    expect(await cli()).toBe('With the old key');

    await app.page.reload();
    await testAndSave(GENERATOR_KEY);
    await app.quit();
    // Only the key that was typed is left.
    new KeyStore(home, new Secrets()).delete(standIn.url);
    await app.start();
    await testAndSave();
    await app.quit();
    expect(await cli()).toBe('With the new key');
    expect(standIn.requests.map(({ headers }) => headers.authorization)).toEqual(
      replies.map(() => `Bearer ${GENERATOR_KEY}`),
    );
  } finally {
    keyring.close();
  }
});
