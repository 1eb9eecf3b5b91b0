import { expect, type Locator } from '@playwright/test';
import type { App } from './app.ts';

export const inspectorOf = (app: App) => app.page.getByRole('region', { name: 'Inspector' });
export const drawerOf = (app: App) => app.page.getByRole('region', { name: 'Terminal' });
export const composerOf = (app: App) => app.page.getByRole('textbox', { name: 'Message', exact: true });
export const button = (within: Locator, name: string) => within.getByRole('button', { name, exact: true });

/** Sends a message and waits for the answer that the script gives it. */
export async function converse(app: App, message: string, answer: string) {
  await app.send(message);
  await expect(app.page.getByRole('region', { name: 'Session' }).getByText(answer).first()).toBeVisible();
}
