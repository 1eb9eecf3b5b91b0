import { expect, test } from '../support/app.ts';
import { conversation } from '../support/conversation.ts';
import { privateGateway } from '../support/private-gateway.ts';
import { startProxy } from '../support/proxy.ts';
import { say, startStandIn, thinking } from '../support/stand-in/index.ts';

test("the app reaches a remote model through the system's proxy", async ({ launch }) => {
  const remote = await startStandIn({ provider: 'anthropic', replies: [thinking('Hm.', say('Through the proxy.'))] });
  const proxy = await startProxy('http', remote.url);
  const noVariables = Object.keys(process.env).flatMap((name) => (/_proxy$/i.test(name) ? [[name, '']] : []));
  const app = await launch({
    files: {},
    // Chromium takes this switch in place of the system's settings.
    args: [`--proxy-server=${proxy.host}`],
    env: {
      ...Object.fromEntries(noVariables),
      ...remote.env,
      LLM_BASE_URL: 'http://models.invalid',
      LLM_API: 'messages',
    },
  });
  await app.send('Hello');
  await expect(conversation(app.page).answer).toContainText('Through the proxy.');
  expect(proxy.asked).toContain('models.invalid:80');
  proxy.close();
  await remote.close();
});

test("the app trusts an authority that only the system's store knows", async ({ launch }) => {
  const remote = await startStandIn({ replies: [say('Through the gateway.')] });
  const { server, env } = await privateGateway(remote.url);
  const app = await launch({ files: {}, env: { ...remote.env, ...env } });
  await app.send('Hello');
  await expect(conversation(app.page).answer).toContainText('Through the gateway.');
  server.close();
  await remote.close();
});
