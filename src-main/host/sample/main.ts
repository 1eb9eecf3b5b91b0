// The sample's own core. It has the scripted model and no other, and kills itself once while the list is published.
import type { MessagePortMain } from 'electron';
import { belayHome, openCore } from '#core/api/index.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { answerRequests } from '../serve.ts';
import { startScriptedModel } from './server.ts';

/** Long enough to see the command running. */
const crashAfterMs = 1500;

function isPublishing({ kind, data }: LiveEvent): boolean {
  return kind === 'tool_output' && data.text.includes('Uploading');
}

process.parentPort.once('message', async ({ ports: [port] }: { ports: MessagePortMain[] }) => {
  if (!port) return;
  const others = Object.entries(process.env).filter(([name]) => !name.startsWith('LLM_'));
  const core = openCore({
    home: belayHome(process.env),
    env: { ...Object.fromEntries(others), LLM_BASE_URL: await startScriptedModel(), LLM_MODEL: 'scripted-sample' },
    sessionOptions: { routerOff: true, noMcp: true },
  });
  const connection = core.connect(
    (message) => {
      port.postMessage(message);
      if (message.push === 'session.events' && message.payload.events.some(isPublishing)) {
        setTimeout(() => process.kill(process.pid, 'SIGKILL'), crashAfterMs);
      }
    },
    { followsAll: true },
  );
  port.on('close', () => void core.close().finally(() => process.exit(0)));
  answerRequests(port, ({ method, input }) => connection.serve(method, input));
});
