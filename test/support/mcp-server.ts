// A real MCP server on stdio, for what well-behaved servers never do. Its one argument is a JSON file of `Oddities`.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';

export interface OddTool {
  name: string;
  /** What a call does. Without it, the call is echoed. */
  does?: 'exit' | 'hang' | 'progress' | 'grow' | 'environment' | 'flood' | { result: unknown } | { error: unknown };
  [field: string]: unknown;
}

export interface Oddities {
  tools: OddTool[];
  pageSize?: number;
  /** The last page points back at itself. */
  endlessPages?: boolean;
  /** It answers nothing until a file `go` appears beside the spec. */
  gated?: boolean;
  banner?: string;
  /** It ignores the end of its input and SIGTERM, and has a child in another session. */
  stubborn?: boolean;
}

const specFile = process.argv[2] ?? '';
const folder = dirname(specFile);
const spec: Oddities = JSON.parse(readFileSync(specFile, 'utf8'));
const record = (entry: object) => appendFileSync(`${folder}/seen.jsonl`, `${JSON.stringify(entry)}\n`);
const send = (message: object) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (value: unknown) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

if (spec.stubborn) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
  record({ pid: spawn('sleep', ['300'], { detached: true, stdio: 'ignore' }).pid });
}
record({ pid: process.pid });
if (spec.banner) console.log(spec.banner);
if (spec.gated) {
  await new Promise<void>((open) => {
    const look = () => existsSync(`${folder}/go`) && open(watcher.close());
    const watcher = watch(folder, look);
    look();
  });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  record({ method, params });
  if (method === 'initialize') {
    const serverInfo = { name: 'odd', version: '1' };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === 'tools/list') {
    const start = Number(params?.cursor ?? 0);
    const end = start + (spec.pageSize ?? spec.tools.length);
    const tools = spec.tools
      .slice(start, end)
      .map(({ does: _, ...tool }) => ({ inputSchema: { type: 'object' }, ...tool }));
    const nextCursor = end < spec.tools.length ? `${end}` : spec.endlessPages ? `${start}` : undefined;
    send({ id, result: { tools, nextCursor } });
  } else if (method === 'tools/call') call(id, params);
}

function call(id: number, params: { name: string; arguments: unknown; _meta?: { progressToken: number } }) {
  const does = spec.tools.find(({ name }) => name === params.name)?.does;
  if (does === undefined) send({ id, result: text({ called: params.name, arguments: params.arguments }) });
  else if (typeof does === 'object') send({ id, ...does });
  else if (does === 'exit') process.exit(3);
  else if (does === 'environment') send({ id, result: text({ ...process.env, cwd: process.cwd() }) });
  else if (does === 'flood') process.stdout.write('x'.repeat(65_000_000));
  else if (does === 'grow') {
    spec.tools.push({ name: 'newcomer' });
    send({ method: 'notifications/tools/list_changed' });
    send({ id, result: text('grown') });
  } else if (does === 'progress') {
    let progress = 0;
    const timer = setInterval(() => {
      send({ method: 'notifications/progress', params: { ...params._meta, progress: ++progress } });
      if (progress < 30) return;
      clearInterval(timer);
      send({ id, result: text('finished') });
    }, 50);
  }
}
