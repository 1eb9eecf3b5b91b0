import type { Page } from '@playwright/test';

/** The parts of the conversation, by the names that a screen reader gives them. */
export function conversation(page: Page) {
  const timeline = page.getByRole('region', { name: 'Timeline' });
  return {
    timeline,
    message: page.getByRole('textbox', { name: 'Message', exact: true }),
    answer: timeline.getByRole('article', { name: 'Answer' }).last(),
    receipt: timeline.getByRole('note', { name: 'Receipt' }).last(),
    review: page.getByRole('region', { name: 'Review of an interrupted call' }),
    row: (name: string | RegExp) => timeline.getByRole('button', { name }).and(page.locator('[aria-expanded]')),
    session: (title: string) => page.getByRole('navigation').getByText(title),
    panel: (name: string) => page.getByRole('region', { name }),
    button: (name: string) => page.getByRole('button', { name, exact: true }),
  };
}

/** A command that runs until the test creates the file `name` in the workspace. */
export const untilFile = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;

/** One grey pixel. */
export const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==',
  'base64',
);
