import { expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { call, hang, say } from '../support/stand-in/index.ts';

const offered =
  '## Keep the cart between visits\n\n1. Add `src/store.js` with `load` and `save`.\n2. Call `save` from `addItem`.\n3. Run `npm test`.';
const addition = '\n4. Leave the migrations alone.';

test('a question is answered, a plan is edited and approved, and it holds through restarts', async ({ launch }) => {
  const app = await launch({
    files: { 'cart.js': 'export const cart = [];\n' },
    replies: [
      call('question', {
        text: 'Where should the cart be kept?',
        options: ['In localStorage', 'In a cookie, so that the server sees it too'],
      }),
      call('plan', { text: offered }),
      call('write', { path: 'src/store.js', file_text: 'export {};\n' }),
      hang(),
      say('The cart is kept now.'),
    ],
  });
  let ui = conversation(app.page);
  await ui.button('Plan first').click();
  await app.send('Keep the cart between visits');
  await expect(ui.button('In localStorage')).toBeVisible();
  await expect(app.page.getByRole('navigation').getByRole('img', { name: /question|answer|reply/i })).toBeVisible();
  await app.expectAccessible();
  await ui.button('In localStorage').click();

  await expect(ui.timeline.getByRole('article', { name: 'Plan' })).toContainText('Call save from addItem');
  await app.expectAccessible();
  await ui.button('Edit…').click();
  await app.page.getByRole('textbox', { name: 'Plan' }).fill(offered + addition);
  await app.restart();
  ui = conversation(app.page);
  await ui.session('Keep the cart between visits').click();
  await ui.button('Approve your version').click();
  await expect(ui.button('Plan first')).toHaveAttribute('aria-pressed', 'false');
  await expect.poll(() => app.standIn.requests.length).toBe(4);

  await app.restart();
  ui = conversation(app.page);
  await ui.session('Keep the cart between visits').click();
  await expect(ui.button('Continue the request')).toBeVisible();
  await app.command('session.compact');
  await ui.button('Continue the request').click();
  await expect(ui.answer).toContainText('The cart is kept now.');
  expect(app.standIn.requests.at(-1)?.raw).toContain(JSON.stringify(offered + addition).slice(1, -1));
  await app.command('inspector.intent');
  await expect(ui.panel('The approved plan')).toContainText('Leave the migrations alone.');
});

test('a plan that is sent back takes the edits along', async ({ launch }) => {
  const app = await launch({
    files: { 'cart.js': '' },
    replies: [call('plan', { text: offered }), call('plan', { text: 'A better plan' })],
  });
  const ui = conversation(app.page);
  await ui.button('Plan first').click();
  await app.send('Keep the cart between visits');
  await ui.button('Edit…').click();
  await app.page.getByRole('textbox', { name: 'Plan' }).fill(offered + addition);
  await app.page.keyboard.press('Escape');
  await ui.message.fill('Test it too');
  await ui.message.press('Enter');
  await expect(ui.button('Approve and start')).toBeVisible();
  expect(app.standIn.requests.at(-1)?.raw).toMatch(/Test it too.*Leave the migrations alone/);
});
