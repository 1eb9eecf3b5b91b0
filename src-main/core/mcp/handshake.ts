import {
  type FetchLike,
  ProtocolError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { hasCode } from '#shared/errors.ts';
import type { Launch } from './entry.ts';
import { statusOf } from './failures.ts';
import { StdioTransport } from './stdio.ts';

// Which transport and which revision of the protocol a server speaks is found out by trying.

/** `legacy` begins with `initialize`, as revisions up to 2025-11-25 do. `auto` first asks for 2026-07-28. */
export type Connect = (transport: Transport, mode: 'legacy' | 'auto') => Promise<void>;

/** Some older programs crash or hang at a first message that they do not know, so `initialize` comes first. */
export async function reachProgram(
  program: Extract<Launch, { transport: 'stdio' }>,
  onStderr: (piece: string) => void,
  connect: Connect,
): Promise<void> {
  try {
    await connect(new StdioTransport(program, onStderr), 'legacy');
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    await connect(new StdioTransport(program, onStderr), 'auto').catch(() => Promise.reject(error));
  }
}

export async function reachAddress(
  { transport, url: address, headers }: Exclude<Launch, { transport: 'stdio' }>,
  fetch: FetchLike,
  connect: Connect,
): Promise<void> {
  const [url, options] = [new URL(address), { requestInit: { headers }, fetch }];
  if (transport === 'sse') return connect(new SSEClientTransport(url, options), 'legacy');
  try {
    await connect(new StreamableHTTPClientTransport(url, options), 'auto').catch((error) => {
      // The SDK falls back by itself after a clear no, but not after a crash, an empty answer or silence.
      if (!hasCode(error, SdkErrorCode.EraNegotiationFailed, SdkErrorCode.RequestTimeout)) throw error;
      return connect(new StreamableHTTPClientTransport(url, options), 'legacy');
    });
  } catch (error) {
    if (![400, 404, 405].includes(statusOf(error))) throw error;
    // When both fail, the first answer says more about what is wrong.
    await connect(new SSEClientTransport(url, options), 'legacy').catch(() => Promise.reject(error));
  }
}
