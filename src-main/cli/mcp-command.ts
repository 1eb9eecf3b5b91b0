import { existsSync, realpathSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { addServers, removeServer, switchServer, trustWorkspaceFile } from '#core/mcp/config-edits.ts';
import type { McpHub } from '#core/mcp/hub.ts';
import { readText } from '#core/platform/disk.ts';
import { belayHome } from '#core/platform/settings.ts';
import type { McpStatus } from '#shared/api/extensions.ts';
import { BelayError, messageOf } from '#shared/errors.ts';
import { describeServer, describeStatus, indented } from './mcp-report.ts';
import { commandLineHub, print } from './standalone.ts';

const help = `Usage: belay mcp COMMAND

  add NAME [--env NAME=VALUE]... -- PROGRAM [ARGUMENT]...
  add NAME URL [--header "Name: value"]... [--transport sse]
  add [NAME] FILE [--input ID=VALUE]...
                            A config from Claude, Cursor or VS Code. FILE may be - for stdin, or the JSON itself.
  list [--json]             The configured servers. Nothing is started.
  check [NAME] [--json]     Start the servers, and show their tools or what went wrong.
  remove NAME
  disable NAME [TOOL]       Switch off a server, or one of its tools.
  enable NAME [TOOL]
  trust [HASH]              Show what the workspace's .mcp.json would run. With its hash, agree to it.
  untrust

  --workspace PATH          The workspace. Default: the current folder.
`;

const options = {
  env: { type: 'string', short: 'e', multiple: true },
  header: { type: 'string', short: 'H', multiple: true },
  input: { type: 'string', multiple: true },
  transport: { type: 'string', short: 't' },
  workspace: { type: 'string' },
  json: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;
type Flags = ReturnType<typeof parseArgs<{ options: typeof options }>>['values'];

/** The fewest and the most words that each command takes. */
const wordCounts = new Map(
  Object.entries({
    add: [0, Number.POSITIVE_INFINITY],
    list: [0, 0],
    check: [0, 1],
    remove: [1, 1],
    enable: [1, 2],
    disable: [1, 2],
    trust: [0, 1],
    untrust: [0, 0],
  }),
);
const shortHashLength = 16;

/** Returns the exit code. */
export async function runMcpCommand(args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  const hub = commandLineHub(env);
  try {
    const { values: flags, positionals } = parseArgs({ args, options, allowPositionals: true });
    const [command, ...words] = positionals;
    if (flags.help || command === undefined || command === 'help') return print(help.trimEnd());
    const [fewest = 1, most = 0] = wordCounts.get(command) ?? [];
    if (words.length < fewest || words.length > most) {
      throw new BelayError('BadRequest', `"belay mcp ${positionals.join(' ')}" is not a command.\n\n${help}`);
    }
    const folder = flags.workspace ?? '.';
    if (!existsSync(folder)) throw new BelayError('NotFound', `The workspace ${folder} does not exist.`);
    return await run(command, words, flags, { hub, home: belayHome(env), workspace: realpathSync(folder) });
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
    return 2;
  } finally {
    await hub.close();
  }
}

async function run(
  command: string,
  words: string[],
  flags: Flags,
  { hub, home, workspace }: { hub: McpHub; home: string; workspace: string },
): Promise<number> {
  const [name = '', tool] = words;
  if (command === 'add') {
    const added = addServers(home, { ...(await configFrom(words, flags)), inputs: pairs(flags.input, '=', '--input') });
    hub.reload(undefined);
    const servers = hub.status(undefined).servers.filter((server) => added.includes(server.name));
    return print(
      `${servers.map(describeServer).join('\n')}\nAdded. To try ${added.length > 1 ? 'them' : 'it'}: belay mcp check`,
    );
  }
  if (command === 'remove') {
    removeServer(home, name);
    return print(`Removed ${name}.`);
  }
  if (command === 'enable' || command === 'disable') {
    switchServer(home, { workspace, name, tool, enabled: command === 'enable' });
    return print(`Switched ${command === 'enable' ? 'on' : 'off'} ${tool ? `the tool ${tool} of ` : ''}${name}.`);
  }
  if (command === 'untrust') {
    trustWorkspaceFile(home, workspace, null);
    return print("The servers of this workspace's .mcp.json will not start.");
  }
  if (command === 'trust')
    return trust(hub.status(workspace), name, (hash) => trustWorkspaceFile(home, workspace, hash));

  if (command === 'list') hub.reload(workspace);
  else await (name ? hub.restart(workspace, name) : hub.forWorkspace(workspace).settled());
  const all = hub.status(workspace);
  const status = { ...all, servers: all.servers.filter((server) => !name || server.name === name) };
  print(flags.json ? JSON.stringify(status) : describeStatus(status));
  const failed = command === 'check' && status.servers.some(({ state }) => state === 'failed');
  return failed || status.problems.length > 0 ? 2 : 0;
}

async function configFrom(words: string[], flags: Flags): Promise<{ text: string; name?: string }> {
  const last = words.at(-1) ?? '-';
  const isConfigFile = words.length === 1 ? existsSync(last) : /\.jsonc?$/.test(last);
  if (words.length <= 2 && (last === '-' || /^\s*[{"]/.test(last) || isConfigFile)) {
    if (last === '-' && process.stdin.isTTY) process.stderr.write('Paste the config, then press Ctrl-D.\n');
    const text = last === '-' ? await readAll(process.stdin) : isConfigFile ? readText(last) : last;
    if (text === undefined) throw new BelayError('NotFound', `There is no file ${last}.`);
    return { text, name: words.length === 2 ? words[0] : undefined };
  }
  const [name, command, ...args] = words;
  if (!command)
    throw new BelayError('BadRequest', `"${name}" is no file. After a name, give a program or a URL.\n\n${help}`);
  const env = pairs(flags.env, '=', '--env');
  const headers = pairs(flags.header, ':', '--header');
  if (/^https?:\/\//i.test(command) && args.length === 0) {
    return { name, text: JSON.stringify({ type: flags.transport, url: command, headers, env }) };
  }
  // The server will be started from elsewhere, and what was typed must keep its meaning.
  const namesFileHere = (word: string): boolean => /^(?![/\\~]|\w:|\.$).*[./\\]/.test(word) && existsSync(word);
  const cwd = [command, ...args].some(namesFileHere) ? process.cwd() : undefined;
  return { name, text: JSON.stringify({ type: flags.transport, command, args, env, cwd, headers }) };
}

function pairs(written: string[] | undefined, separator: string, flag: string): Record<string, string> | undefined {
  const split = (pair: string): [string, string] => {
    const at = pair.indexOf(separator);
    if (at < 1) throw new BelayError('BadRequest', `${flag} takes a name, then "${separator}", then a value.`);
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  };
  return written && Object.fromEntries(written.map(split));
}

function trust({ workspaceFile: file, problems }: McpStatus, hash: string, agree: (hash: string) => void): number {
  if (!file) throw new BelayError('NotFound', problems[0] ?? 'This workspace has no .mcp.json with servers in it.');
  if (hash) {
    agree(hash.length >= shortHashLength && file.hash.startsWith(hash) ? file.hash : hash);
    return print(`Agreed to ${file.path}, until it changes.`);
  }
  const servers = file.servers.flatMap(({ name, target, details }) => [`${name}: ${target}`, ...indented(details)]);
  const next =
    file.trust === 'agreed'
      ? 'You have agreed to it.'
      : `To agree: belay mcp trust ${file.hash.slice(0, shortHashLength)}`;
  return print([`${file.path} runs these, with your permissions:`, ...indented(servers), next].join('\n'));
}
