import type { Page } from '@playwright/test';
import type { App } from '../../support/app.ts';
import { figure, median, times, verdict } from '../report.ts';

/** An element that matches the selector and holds the text. */
export type Sight = [selector: string, text?: string];

export const answerSaying = (text: string): Sight => ['[aria-label=Answer]', text];

/** From the click or key in `act` (or, for a menu command, from its start) to the first frame that shows `sight`. */
export async function msUntil(page: Page, sight: Sight, act: () => Promise<unknown>) {
  const watch = await page.evaluateHandle(([selector, text = '']) => {
    const isShown = () =>
      [...document.querySelectorAll(selector)].some(
        (element) => element.textContent.includes(text) && element.checkVisibility({ visibilityProperty: true }),
      );
    if (isShown()) throw new Error(`${selector} shows "${text}" already`);
    let startedAt = performance.now();
    const restart = ({ timeStamp }: Event) => (startedAt = timeStamp);
    const inputs = ['click', 'keydown', 'input'];
    for (const name of inputs) addEventListener(name, restart, true);
    const ms = new Promise<number>((resolve, reject) => {
      const look = () => {
        if (isShown()) resolve(performance.now() - startedAt);
        else if (performance.now() - startedAt > 30_000) reject(new Error(`${selector} never showed "${text}"`));
        else requestAnimationFrame(look);
      };
      look();
    }).finally(() => inputs.map((name) => removeEventListener(name, restart, true)));
    return { ms };
  }, sight);
  await act();
  return watch.evaluate(({ ms }) => ms);
}

const sessionRow = (page: Page, title: string) => page.locator(`[data-session-row][title^="${title}"]`);

/** Opens a session from the new-session screen. */
export async function openMs(app: App, title: string) {
  const timeline = app.page.locator('[aria-label=Timeline]');
  // Before any folder has been opened, the command would open the system's dialog.
  if ((await timeline.count()) > 0) await app.command('session.new');
  await timeline.waitFor({ state: 'detached' });
  return msUntil(app.page, answerSaying(''), () => sessionRow(app.page, title).click());
}

export type Figures = Record<string, number>;

/** Measures the two sizes in turn, so that a busy machine slows both, and gives a row of medians for each figure. */
export async function compare<Size>(
  sizes: Size[],
  runs: number,
  measure: (size: Size) => Promise<Figures>,
  /** The highest ratio: of every figure, or by its label. */
  target?: number | Figures,
) {
  const results = sizes.map((): Figures[] => []);
  // The first round loads code and fills caches, which only the size that goes first would pay for.
  for (let run = 0; run <= runs; run++) {
    for (const [index, size] of sizes.entries()) results[index].push(await measure(size));
  }
  return Object.keys(results[0][0]).map((label) => {
    const [small, large] = results.map((each) => median(each.slice(1).map((figures) => figures[label])));
    return row(label, small, large, typeof target === 'object' ? target[label] : target);
  });
}

export function row(label: string, small: number, large: number, target?: number) {
  return [label, figure(small), figure(large), times(large / small), target ? verdict(large / small, target) : ''];
}
