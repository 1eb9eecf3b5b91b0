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
