import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { _electron } from '@playwright/test';
import { expect, projectRoot, test } from '../support/app.ts';
import { scratch } from '../support/scratch.ts';
import { GENERATOR_KEY, say, startStandIn } from '../support/stand-in/index.ts';

// A test machine has no keyring, so Chromium's built-in password stands for one. The file is written as 0.1 wrote it.
const withKeyring = `
const { app, safeStorage } = require('electron');
safeStorage.setUsePlainTextEncryption(true);
safeStorage.getSelectedStorageBackend = () => 'gnome_libsecret';
app.once('ready', () =>
  require('node:fs').writeFileSync(process.env.BELAY_HOME + '/keys.bin', safeStorage.encryptString(process.env.OLD_KEYS)),
);`;

test("version 0.1's settings and encrypted key open whole, and outlast a new key", async () => {
  const standIn = await startStandIn({ replies: [say('OK')] });
  const generator = { baseUrl: standIn.env.LLM_BASE_URL, model: 'deepseek-flash', thinking: true };
  const home = scratch({ 'settings.json': JSON.stringify({ generator }), 'keyring.cjs': withKeyring });
  const old = { [standIn.url]: GENERATOR_KEY };
  const inherited = Object.entries(process.env).filter(([name]) => !/^(LLM|DEEPSEEK|DS|TYPESAFE|JEV)_/.test(name));
  const electron = await _electron.launch({
    executablePath: process.env.ELECTRON_EXEC_PATH,
    args: ['-r', join(home, 'keyring.cjs'), projectRoot, '--disable-gpu'],
    env: { ...Object.fromEntries(inherited), BELAY_HOME: home, OLD_KEYS: JSON.stringify(old) },
  });
  try {
    const page = await electron.firstWindow();
    await page.getByRole('button', { name: 'Change model' }).click();
    await page.getByRole('button', { name: /^Change 127/ }).click();
    await page.getByRole('button', { name: 'Test and save' }).click();
    await expect(page.getByText('Saved. deepseek-flash answered')).toBeVisible();
    expect(standIn.requests[0].headers.authorization).toBe(`Bearer ${GENERATOR_KEY}`);

    const added = { name: `router ${standIn.url}`, key: 'another' };
    await page.evaluate((key) => window.belay.invoke('desktop.setKey', key), added);
    const bytes = [...readFileSync(join(home, 'keys.bin'))];
    const stored = await electron.evaluate(
      ({ safeStorage }, own) => safeStorage.decryptString(Buffer.from(own)),
      bytes,
    );
    expect(JSON.parse(stored)).toEqual({ ...old, [added.name]: added.key });
  } finally {
    await electron.close();
    await standIn.close();
  }
});
