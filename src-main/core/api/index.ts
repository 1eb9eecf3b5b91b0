// The one door to the core. A front end imports this file and nothing else of it.
import { changeMethods } from '#shared/api/changes.ts';
import { dispatch } from '#shared/api/dispatch.ts';
import { doctorMethods } from '#shared/api/doctor.ts';
import { extensionMethods } from '#shared/api/extensions.ts';
import { fileMethods } from '#shared/api/files.ts';
import { gitMethods } from '#shared/api/git.ts';
import type { Handlers, MethodSpec } from '#shared/api/method.ts';
import { modelMethods } from '#shared/api/models.ts';
import { previewMethods } from '#shared/api/preview.ts';
import { sandboxMethods } from '#shared/api/sandbox.ts';
import { sessionMethods } from '#shared/api/sessions.ts';
import { settingsMethods } from '#shared/api/settings.ts';
import type { CoreMethod, Input, Output, Push, Reply } from '#shared/api/table.ts';
import { terminalMethods } from '#shared/api/terminal.ts';
import { BelayError } from '#shared/errors.ts';
import { Belay, type BelayOptions } from '../runtime/belay.ts';
import type { Client } from './client.ts';
import { sessionHandlers } from './sessions.ts';

export { newSessionId } from '../log/store.ts';
export { trustSystemAuthorities } from '../platform/certificates.ts';
export { readText } from '../platform/disk.ts';
export { decodeText } from '../platform/encoding.ts';
export { setSystemProxy } from '../platform/http-proxy.ts';
export { Queue } from '../platform/queue.ts';
export { belayHome, realFolder } from '../platform/settings.ts';
export type { Browser } from '../preview/browser.ts';
export { followQuestions } from './live-questions.ts';

export interface Connection {
  /** Rejects with a `BelayError`. */
  call<Name extends CoreMethod>(method: Name, input: Input<Name>): Promise<Output<Name>>;
  /** The same, for a request from another process. It never rejects. */
  serve(method: string, input: unknown): Promise<Reply>;
  /** Ends its subscriptions, claims and terminals. Its sessions go on. */
  close(): Promise<void>;
}

export interface Core {
  connect(onPush: (push: Push) => void, options?: { followsAll?: boolean }): Connection;
  /** Takes in keys that the front end has held, saving them if it can, and masks every stored key. */
  adoptKeys(byName: Record<string, string>): Promise<void>;
  /** Starts on the slow part of getting ready, which a first message would otherwise wait for. */
  warm(): void;
  /** Stops every run, and ends every shell, job, server and connection. */
  close(): Promise<void>;
}

type Table = Record<string, MethodSpec>;
type MakeHandlers<Methods extends Table> = (belay: Belay, client: Client) => Handlers<Methods>;
interface Part {
  methods: Table;
  load(): Promise<MakeHandlers<Table>>;
}

function part<Methods extends Table>(methods: Methods, load: () => Promise<MakeHandlers<Methods>>): Part {
  return { methods, load: load as Part['load'] };
}

/** Each is loaded when it is first asked for, so that a command starts with only what it uses. */
const parts = [
  part(sessionMethods, async () => sessionHandlers),
  part(settingsMethods, async () => (await import('./settings.ts')).settingsHandlers),
  part(changeMethods, async () => (await import('./changes.ts')).changeHandlers),
  part(fileMethods, async () => (await import('./files.ts')).fileHandlers),
  part(gitMethods, async () => (await import('./git.ts')).gitHandlers),
  part(modelMethods, async () => (await import('./models.ts')).modelHandlers),
  part(extensionMethods, async () => (await import('./extensions.ts')).extensionHandlers),
  part(terminalMethods, async () => (await import('./terminal.ts')).terminalHandlers),
  part(sandboxMethods, async () => (await import('./sandbox.ts')).sandboxHandlers),
  part(previewMethods, async () => (await import('./preview.ts')).previewHandlers),
  part(doctorMethods, async () => (await import('./doctor.ts')).doctorHandlers),
];

export function openCore(options: BelayOptions): Core {
  const belay = new Belay(options);
  const connections = new Set<Connection>();
  return {
    connect(onPush, { followsAll = false } = {}): Connection {
      const connection = connect(belay, onPush, followsAll, () => connections.delete(connection));
      connections.add(connection);
      return connection;
    },
    adoptKeys: (byName) => belay.keys.adopt(byName).then(() => belay.keys.maskAll()),
    warm: () => void belay.environment(),
    async close(): Promise<void> {
      await belay.close();
      await Promise.all([...connections].map((connection) => connection.close()));
    },
  };
}

function connect(belay: Belay, onPush: (push: Push) => void, followsAll: boolean, forget: () => void): Connection {
  const closed = new AbortController();
  const endings: (() => unknown)[] = [forget];
  const client: Client = {
    push: (push, payload) => void (closed.signal.aborted || onPush({ push, payload } as Push)),
    followsAll,
    signal: closed.signal,
    onClose: (end) => void endings.push(end),
  };
  belay.listen({ warning: (message) => client.push('core.warning', { message }) }, client.signal);

  const loaded = new Map<Part, Promise<Handlers<Table>>>();
  async function serve(method: string, input: unknown): Promise<Reply> {
    const owner = parts.find(({ methods }) => Object.hasOwn(methods, method));
    if (!owner) return dispatch({}, {}, method, input);
    const handlers = loaded.get(owner) ?? owner.load().then((make) => make(belay, client));
    loaded.set(owner, handlers);
    return dispatch(owner.methods, await handlers, method, input);
  }

  return {
    serve,
    async call<Name extends CoreMethod>(method: Name, input: Input<Name>): Promise<Output<Name>> {
      const reply = await serve(method, input);
      if (!reply.ok) throw new BelayError(reply.failure.code, reply.failure.message);
      return reply.value as Output<Name>;
    },
    async close(): Promise<void> {
      closed.abort();
      await Promise.allSettled(endings.splice(0).map(async (end) => end()));
    },
  };
}
