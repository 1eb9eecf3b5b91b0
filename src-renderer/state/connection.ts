import { create } from 'zustand';
import { PendingReplies } from '#shared/api/pending-replies.ts';
import type { Bridge, CoreMessage, Input, Method, Output, Push, Pushes, Reply, Request } from '#shared/api/table.ts';
import { BelayError, coreStopped } from '#shared/errors.ts';
import { dismissFailuresOf } from './toast.ts';

export const bridge = (window as unknown as { belay: Bridge<File> }).belay;

interface Connection {
  status: 'starting' | 'connected' | 'restarting' | 'failed';
  /** Counts the cores that have died. Whatever was asked of an earlier one has to be asked again. */
  restarts: number;
}

export const useConnection = create<Connection>(() => ({ status: 'starting', restarts: 0 }));

const pending = new PendingReplies();
const listeners = new Map<string, Set<(payload: never) => void>>();
let port: MessagePort | undefined;
let unsent: Request[] = [];

/** Rejects with a `BelayError` whose `cause` names the method and its session. While the core starts, calls wait for it. */
export async function call<Name extends Method>(method: Name, input: Input<Name>): Promise<Output<Name>> {
  const reply = await (method.startsWith('desktop.') ? bridge.invoke(method, input) : askCore(method, input));
  const cause = 'id' in input ? `${method} ${input.id}` : method;
  if (!reply.ok) throw new BelayError(reply.failure.code, reply.failure.message, { cause });
  dismissFailuresOf(cause);
  return reply.value as Output<Name>;
}

/** Returns the function that ends the subscription. */
export function onPush<Name extends keyof Pushes>(name: Name, listener: (payload: Pushes[Name]) => void): () => void {
  const group = listeners.get(name) ?? new Set();
  listeners.set(name, group.add(listener));
  return () => void group.delete(listener);
}

/** Calls `listener` when a new core has taken the place of one that died. */
export function onReconnect(listener: () => void): () => void {
  return useConnection.subscribe((now, before) => now.restarts !== before.restarts && listener());
}

function askCore(method: string, input: unknown): Promise<Reply> {
  if (useConnection.getState().status === 'failed') return Promise.resolve({ ok: false, failure: coreStopped });
  return pending.ask((id) => {
    if (port) port.postMessage({ id, method, input });
    else unsent.push({ id, method, input });
  });
}

function deliver({ push, payload }: Push): void {
  for (const listener of listeners.get(push) ?? []) listener(payload as never);
}

function receive({ data: message }: MessageEvent<CoreMessage>): void {
  if ('push' in message) deliver(message);
  else pending.answer(message.id, message);
}

window.addEventListener('message', ({ source, data, ports: [arrived] }) => {
  if (source !== window || data !== 'core-port' || !arrived) return;
  // A core can die while its port is on the way, and then the next port is the first news of it.
  if (port) loseCore('restarting');
  port = arrived;
  port.onmessage = receive;
  for (const request of unsent.splice(0)) port.postMessage(request);
  useConnection.setState(({ status, restarts }) => ({
    status: 'connected',
    restarts: status === 'starting' ? restarts : restarts + 1,
  }));
});

function loseCore(status: 'restarting' | 'failed'): void {
  port?.close();
  port = undefined;
  unsent = [];
  pending.failAll();
  useConnection.setState({ status });
}

onPush('desktop.coreStopped', ({ restarting }) => loseCore(restarting ? 'restarting' : 'failed'));
bridge.connect(deliver);
