import { expect, test } from '../support/app.ts';
import { pdfOf } from '../support/pdf.ts';
import { call, say } from '../support/stand-in/index.ts';

// The PDF library takes Electron's utility process for a browser, so the command line's test does not cover this.
test("the app's core reads a PDF", async ({ launch }) => {
  const app = await launch({
    files: { 'a.pdf': pdfOf(['Plug it in.']) },
    replies: [call('read', { path: 'a.pdf' }), say('Read it.')],
  });
  await app.send('How do I start?');
  await expect(app.page.getByText('Read it.')).toBeVisible();
  expect(app.standIn.requests[1].raw).toContain('2|Plug it in.');
});

test('a PDF can be attached, and shows as its text once it is sent', async ({ launch }) => {
  const app = await launch({ files: {}, replies: [say('Read it.')] });
  const { page } = app;
  const buffer = Buffer.concat([Buffer.from(pdfOf(['Plug it in.'])), Buffer.of(0)]);
  await page.locator('input[type=file]').setInputFiles({ name: 'a.pdf', mimeType: 'application/pdf', buffer });
  const chip = page.getByRole('button', { name: /^a\.pdf/ });
  await chip.click();
  await expect(page.getByRole('dialog')).toContainText('gets the text of this PDF');
  await page.keyboard.press('Escape');
  await app.send('What does it say?');
  await expect(page.getByText('Read it.')).toBeVisible();
  await chip.click();
  await expect(page.getByRole('dialog')).toContainText('Plug it in.');
});
