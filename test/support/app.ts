import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { _electron, test as base, type ElectronApplication, expect, type Page } from '@playwright/test';
import type Axe from 'axe-core';
import type { CommandId } from '#shared/commands.ts';
import { scratch } from './scratch.ts';
import { screenIsVirtual, startScreen } from './screen.ts';
import { type StandIn, type StandInOptions, startStandIn } from './stand-in/index.ts';
import { selectBySystem } from './systems.ts';

export { expect };

/** In the page, once `expectAccessible` has put it there. */
declare const axe: typeof Axe;

export const projectRoot = join(import.meta.dirname, '../..');
const themes = ['light', 'dark'] as const;

export interface LaunchOptions extends StandInOptions {
  /** How the app learns of the stand-in: from its environment, or (`none`) not at all, as on a first run. */
  models?: 'direct' | 'routed' | 'none';
  /** The files of a scratch project, which is then opened. Without them the app stays on its welcome screen. */
  files?: Record<string, string | Uint8Array>;
  /** The contents of settings.json. */
  settings?: object;
  /** A BELAY_HOME that the test has prepared. */
  home?: string;
  env?: Record<string, string>;
  /** Chromium switches. */
  args?: string[];
}

/** This process's environment, with none of the developer's own keys or servers. */
function inheritedEnv() {
  const kept = Object.entries(process.env).filter(([name]) => !/^(LLM|DEEPSEEK|DS|TYPESAFE|JEV)_/.test(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

function startElectron(env: Record<string, string>, args: string[] = []) {
  return _electron.launch({
    executablePath: process.env.ELECTRON_EXEC_PATH,
    args: [projectRoot, ...args, ...(process.platform === 'linux' ? ['--disable-gpu'] : [])],
    env,
    colorScheme: null,
  });
}

/** Keeps the developer's shell profile from running. macOS needs the real home for its keychain, and X for its cookie. */
function withoutProfile() {
  const XAUTHORITY = process.env.XAUTHORITY ?? join(homedir(), '.Xauthority');
  return process.platform === 'linux' ? { HOME: scratch(), XAUTHORITY } : { ZDOTDIR: scratch() };
}

/** The real app, with a home of its own and a stand-in for the models. `page` is a new one after `restart`. */
export class App {
  electron!: ElectronApplication;
  page!: Page;
  standIn!: StandIn;
  home = '';
  workspace = '';
  /** Console errors and uncaught exceptions of the page. Any that are left at the end fail the test. */
  errors: string[] = [];
  /** The app's whole environment, also for a command that is to work beside it. */
  env: Record<string, string> = {};
  #args: string[] = [];
  #isRunning = false;

  static async launch({ models = 'direct', files, settings, home, env, args = [], ...script }: LaunchOptions = {}) {
    const app = new App();
    app.standIn = await startStandIn(script);
    app.home = home ?? scratch(settings ? { 'settings.json': JSON.stringify(settings) } : {});
    const modelEnv = { direct: app.standIn.env, routed: app.standIn.routedEnv, none: {} }[models];
    app.env = {
      ...inheritedEnv(),
      ...withoutProfile(),
      BELAY_HOME: app.home,
      BELAY_SANDBOX: 'off',
      BELAY_KEYRING: 'off',
      ...modelEnv,
      ...env,
    };
    app.#args = args;
    await app.start();
    if (files) await app.openFolder(scratch(files));
    return app;
  }

  async start() {
    this.electron = await startElectron(this.env, this.#args);
    this.#isRunning = true;
    this.electron.once('close', () => {
      this.#isRunning = false;
    });
    this.page = await this.electron.firstWindow();
    this.page.on('console', (message) => message.type() === 'error' && this.errors.push(message.text()));
    this.page.on('pageerror', (error) => this.errors.push(error.stack ?? error.message));
    await this.page.getByRole('main').waitFor();
  }

  /** Makes the next native folder dialog answer with `path`. */
  async answerFolderDialog(path: string) {
    await this.electron.evaluate(({ dialog }, path) => {
      dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
    }, path);
  }

  async openFolder(path: string) {
    await this.answerFolderDialog(path);
    await this.command('folder.open');
    await this.page.waitForFunction((path) => JSON.parse(localStorage.layout ?? '{}').state?.workspace === path, path);
    this.workspace = path;
  }

  /** Clicks the command in the native menu. */
  async command(id: CommandId) {
    await this.electron.evaluate(({ Menu }, id) => Menu.getApplicationMenu()?.getMenuItemById(id)?.click(), id);
  }

  /** Types into the composer and presses Enter. */
  async send(text: string) {
    const composer = this.page.getByRole('textbox', { name: 'Message', exact: true });
    await composer.fill(text);
    await composer.press('Enter');
  }

  corePid() {
    return this.electron.evaluate(({ app }) => app.getAppMetrics().find(({ name }) => name === 'Belay Core')?.pid);
  }

  /** Kills the core outright, and waits until another has taken its place. */
  async killCore() {
    await expect.poll(() => this.corePid()).toBeDefined();
    const pid = (await this.corePid()) as number;
    process.kill(pid, 'SIGKILL');
    await expect.poll(async () => (await this.corePid()) ?? pid).not.toBe(pid);
  }

  /** Quits as the user would, agreeing to stop any run. */
  async quit() {
    if (!this.#isRunning) return;
    await this.electron.evaluate(({ dialog }) => {
      dialog.showMessageBox = async () => ({ response: 1, checkboxChecked: false });
    });
    await this.electron.close();
  }

  async restart() {
    await this.quit();
    await this.start();
  }

  async close() {
    await this.quit();
    await this.standIn.close();
  }

  async resize(width: number, height: number) {
    await this.electron.evaluate(
      ({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0]?.setContentSize(size.width, size.height),
      { width, height },
    );
    await this.page.waitForFunction((width) => innerWidth === width, width);
  }

  async setTheme(theme: (typeof themes)[number]) {
    await this.page.emulateMedia({ colorScheme: theme, reducedMotion: 'reduce' });
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** Runs axe on what is on screen, in both themes. */
  async expectAccessible() {
    if (await this.page.evaluate(() => typeof axe === 'undefined')) {
      await this.page.evaluate(readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8'));
    }
    for (const theme of themes) {
      await this.setTheme(theme);
      const found = await this.page.evaluate(async () => {
        // Every rule still runs. Describing each element that passes would take longer than checking it.
        const { violations } = await axe.run({ resultTypes: ['violations'] });
        return violations.flatMap(({ id, nodes }) =>
          nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
        );
      });
      expect(found, `axe in the ${theme} theme`).toEqual([]);
    }
  }

  /** Saves `${stem}-${width}-${theme}.png` for a small and a large window in both themes. */
  async screenshots(stem: string) {
    for (const [width, height] of [
      [900, 600],
      [1440, 900],
    ] as const) {
      await this.resize(width, height);
      for (const theme of themes) {
        await this.setTheme(theme);
        await this.page.screenshot({ path: `${stem}-${width}-${theme}.png` });
      }
    }
  }
}

export const test = base.extend<{ launch: typeof App.launch }, { ownScreen: undefined }>({
  ownScreen: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use, { parallelIndex }) => {
      const release = screenIsVirtual ? await startScreen(parallelIndex) : undefined;
      await use(undefined);
      await release?.();
    },
    { scope: 'worker', auto: true },
  ],
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  launch: async ({}, use, info) => {
    selectBySystem(info.file, info.titlePath.join(' '), (why) => info.skip(true, why));
    const apps: App[] = [];
    await use(async (options) => {
      const app = await App.launch(options);
      apps.push(app);
      return app;
    });
    for (const app of apps) await app.close();
    expect(
      apps.flatMap((app) => app.errors),
      'errors in the console',
    ).toEqual([]);
  },
});
