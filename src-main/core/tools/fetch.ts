import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { clip } from '#shared/format.ts';
import type { Destination } from '#shared/grants.ts';
import type { ToolResult } from '../log/call.ts';
import { byteLength, firstBytes, lastBytes, sha256 } from '../platform/text.ts';
import type { Connections } from '../sandbox/connections.ts';
import { webAddress } from '../web/address.ts';
import { defineTool, type Tool, type ToolContext } from './tool.ts';

/** Where the session may connect. The same rules hold whether or not its commands are confined. */
export interface Network {
  connections: Connections;
  /** Whether a connection needs no question: it is granted, or goes to one of the session's own servers. */
  isOpenTo(destination: Destination): Promise<boolean>;
  hasRuleFor(destination: Destination): boolean;
}

const maxPageBytes = 24_000;
/** For the line that says how to read on. */
const footerBytes = 120;
/** The user is shown all of an address before it is sent. */
const maxAddressLength = 1900;
const errorPageLength = 600;
const risk = 'The agent wants to read this page. The host sees the whole address, and the model sees the answer.';

export function fetchTool(network: Network): Tool {
  return defineTool({
    name: 'fetch',
    description:
      'Get a web page as Markdown, or a PDF or text file as text. A new host waits for the user. `offset` reads on in a long one.',
    routerHint: 'Read a web page, online documentation or a PDF from its URL.',
    pure: true,
    input: z.strictObject({ url: z.string().max(8000), offset: z.number().int().min(0).optional() }),
    // Other agents' tools take a question for a second model to answer from the page.
    correct: ({ prompt: _, ...input }) => input,
    plan({ url: given, offset = 0 }, context) {
      const url = webAddress(given, context.secrets);
      if (url.href.length > maxAddressLength)
        throw new ToolError(`An address may have ${maxAddressLength} characters.`);
      return { target: url.href, access: { kind: 'none' }, run: () => fetchPage(url, offset, network, context) };
    },
  });
}

async function fetchPage(url: URL, offset: number, network: Network, context: ToolContext): Promise<ToolResult> {
  const { callId, folder, signal } = context;
  // Reading on uses the copy that the first part came from, so nothing shifts when the page changes.
  const copy = `page-${sha256(url.href).slice(0, 16)}.txt`;
  const saved = offset > 0 && folder.readArtifact(copy)?.toString();
  if (saved) return { status: 'ok', text: partOf(saved, offset, context) };
  try {
    const whole = await wholePage(url, network, context);
    folder.writeArtifact(copy, whole);
    const text = partOf(whole, offset, context);
    return { status: 'ok', text, ...(text !== whole && { full_output: folder.writeArtifact(`${callId}.txt`, whole) }) };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { status: 'error', text: 'Stopped before the page had arrived.', cancelled: true };
  } finally {
    await network.connections.forget(callId);
  }
}

/** Masked, and under a line that says where it is from. */
async function wholePage(url: URL, network: Network, { callId, secrets, signal }: ToolContext): Promise<string> {
  const [{ download }, { pageText }] = await Promise.all([import('../web/download.ts'), import('../web/page-text.ts')]);
  const refusal = async (destination: Destination, { href }: URL): Promise<string | undefined> =>
    (await network.isOpenTo(destination))
      ? undefined
      : network.connections.refusal(destination, { callId, text: `fetch ${href}`, risk });
  const answer = await download(url, { refusal, hasRuleFor: network.hasRuleFor, secrets, signal });
  const text = secrets.redact(await pageText(answer, signal)).trimEnd();
  const source = clip(answer.url.href, 300);
  if (answer.status >= 300)
    throw new ToolError(`${source} answered with HTTP ${answer.status}.\n${clip(text, errorPageLength)}`.trim());
  const nothing =
    answer.kind === 'html' ? '[It has no text. It may need JavaScript, which fetch does not run.]' : '[It is empty.]';
  return `[From ${source}]\n${text || nothing}`.toWellFormed();
}

/** The part that begins at byte `offset`. Where more follows, it ends with a whole line if it can. */
function partOf(whole: string, offset: number, { resultBytes }: ToolContext): string {
  const size = byteLength(whole);
  if (offset >= size) throw new ToolError(`The page has ${size} bytes. Give a smaller offset.`);
  const rest = lastBytes(whole, size - offset);
  const most = firstBytes(rest, Math.min(maxPageBytes, resultBytes) - footerBytes);
  if (most === rest) return offset > 0 ? `${rest}\n[End of the page]` : rest;
  const lineEnd = most.lastIndexOf('\n') + 1;
  const part = lineEnd > most.length / 2 ? most.slice(0, lineEnd) : most;
  const next = size - byteLength(rest) + byteLength(part);
  return `${part}\n[${size} bytes in all. Read on with offset ${next}, or search the whole page with recall.]`;
}
