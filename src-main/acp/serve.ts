// `belay acp`: serves an editor over the Agent Client Protocol, on stdin and stdout.
import { Console } from 'node:console';
import { Readable, Writable } from 'node:stream';
import {
  type AgentApp,
  agent,
  type InitializeResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { belayHome, openCore } from '#core/api/index.ts';
import { type ErrorCode, toFailure } from '#shared/errors.ts';
import { version } from '../../package.json' with { type: 'json' };
import { Sessions } from './sessions.ts';

const introduction: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: 'belay', title: 'Belay', version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, close: {}, delete: {}, title: {} },
  },
  authMethods: [],
};

/** JSON-RPC's "invalid params" and the protocol's "resource not found". Any other failure is its "internal error". */
const errorNumbers: Partial<Record<ErrorCode, number>> = { BadRequest: -32602, NotFound: -32002 };

/** Returns once the editor has gone, and all that was started has ended. */
export async function serveEditor(env: NodeJS.ProcessEnv): Promise<number> {
  // A line that some library logs would break the protocol.
  globalThis.console = new Console(process.stderr);
  const core = openCore({ home: belayHome(env), env });
  const sessions = new Sessions(core);
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const connection = agentFor(sessions).connect(ndJsonStream(Writable.toWeb(process.stdout), input));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => connection.close());
  await connection.closed;
  await sessions.settled();
  await core.close();
  process.stdin.destroy();
  return 0;
}

function agentFor(sessions: Sessions): AgentApp {
  return agent({ name: 'belay' })
    .onRequest('initialize', ({ params, client }) => {
      sessions.meet({ client, capabilities: params.clientCapabilities ?? {} });
      return introduction;
    })
    .onRequest('session/new', ({ params }) => answer(() => sessions.create(params)))
    .onRequest('session/load', ({ params }) => answer(() => sessions.load(params)))
    .onRequest('session/list', ({ params }) => answer(() => sessions.list(params.cwd)))
    .onRequest('session/close', ({ params }) => answer(() => sessions.close(params.sessionId)))
    .onRequest('session/delete', ({ params }) => answer(() => sessions.delete(params.sessionId)))
    .onRequest('session/set_title', ({ params }) => answer(() => sessions.get(params.sessionId).rename(params.title)))
    .onRequest('session/set_mode', ({ params: { sessionId, modeId } }) =>
      answer(async () => void (await sessions.get(sessionId).configure('mode', modeId))),
    )
    .onRequest('session/set_config_option', ({ params: { sessionId, configId, value } }) =>
      answer(() => sessions.get(sessionId).configure(configId, String(value))),
    )
    .onRequest('session/prompt', ({ params, signal }) =>
      answer(() => sessions.get(params.sessionId).prompt(params.prompt, signal)),
    )
    .onNotification('session/cancel', ({ params }) => sessions.cancel(params.sessionId));
}

/** The SDK would send only "Internal error", and editors show the message. */
async function answer<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const { code, message } = toFailure(error);
    throw new RequestError(errorNumbers[code] ?? -32603, message, { code });
  }
}
