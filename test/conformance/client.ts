// The "client" that the conformance suite starts. It only does what a user would do with the built `belay` command: add
// the server, sign in when told to, and give a task whose model calls the server's first tool.
import { spawn } from 'node-pty';
import { cliPath, startProject } from '../support/belay.ts';
import { browserCommand } from '../support/mcp.ts';
import { call, say, textOf } from '../support/stand-in/index.ts';

const url = process.argv[2];
const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');

const project = await startProject({
  env: { BROWSER: browserCommand },
  replies: ({ prompt }) => {
    const seen = textOf(prompt.messages.flatMap(({ blocks }) => blocks));
    const [tool] = /mcp\.suite\.[\w-]+/.exec(seen) ?? [];
    const steps = prompt.messages.filter(({ role }) => role === 'assistant').length;
    if (steps === 0) return call('mcp_search', { query: 'tool' });
    if (steps > 1 || !tool) return say('Done.');
    return call('mcp_call', { tool, arguments: tool.endsWith('add_numbers') ? { a: 40, b: 2 } : {} });
  },
});

async function belay(...args: string[]) {
  const { code, stdout, stderr } = await project.start(...args).ended;
  console.log(`$ belay ${args.join(' ')}\n${stderr}${stdout}`);
  return { code, printed: stdout + stderr };
}

/** On a real terminal, since a server's questions are declined without one. The user agrees, and keeps each default. */
function task() {
  const args = [cliPath, '--mode', 'full', 'Use the tool of the server'];
  const terminal = spawn(process.execPath, args, { cwd: project.workspace, env: project.env, cols: 200 });
  const answered = new Set<string>();
  let printed = '';
  terminal.onData((piece) => {
    printed += piece;
    for (const [prompt] of printed.matchAll(/Answer\? y, n:|\w+( \(.*?\))? \[[^\]]+\]:/g)) {
      if (!answered.has(prompt)) terminal.write(prompt.startsWith('Answer?') ? 'y\r' : '\r');
      answered.add(prompt);
    }
  });
  return new Promise<{ code: number; printed: string }>((resolve) =>
    terminal.onExit(({ exitCode: code }) => {
      console.log(`$ belay ${args.slice(1).join(' ')}\n${printed}`);
      resolve({ code, printed });
    }),
  );
}

async function act() {
  await belay(
    'mcp',
    'add',
    'suite',
    url,
    ...(client_secret ? ['--client-id', client_id, '--client-secret', client_secret] : []),
  );
  // Belay never signs in by itself. This user does so twice at most: once to begin with, and once for more access.
  for (let signIns = 0; ; signIns++) {
    const { code, printed } = await task();
    if (!printed.includes('belay mcp login suite')) return printed.includes('suite failed') ? 1 : code;
    if (signIns === 2 || (await belay('mcp', 'login', 'suite')).code !== 0) return 1;
  }
}

process.exitCode = await act();
await project.close();
