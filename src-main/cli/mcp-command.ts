import { existsSync, realpathSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { type Connection, readText } from '#core/api/index.ts';
import { BelayError, messageOf } from '#shared/errors.ts';
import { whatChanged } from '#shared/wording/mcp.ts';
import { describeServer, describeStatus } from './mcp-report.ts';
import type { Output } from './output.ts';
import { indented } from './paint.ts';

const help = `Usage: belay mcp COMMAND

  add NAME [--env NAME=VALUE]... -- PROGRAM [ARGUMENT]...
  add NAME URL [--header "Name: value"]... [--transport sse]
               [--client-id ID [--client-secret SECRET]] [--callback-port PORT]
  add [NAME] FILE [--input ID=VALUE]...
                            A config from Claude, Cursor or VS Code. FILE may be - for stdin, or the JSON itself.
  list [--json]             The configured servers. Nothing is started.
  check [NAME] [--json]     Start the servers, and show their tools or what went wrong.
  login NAME                Sign in to a server through the browser ($BROWSER, if set).
  logout NAME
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
  'client-id': { type: 'string' },
  'client-secret': { type: 'string' },
  'callback-port': { type: 'string' },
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
    login: [1, 1],
    logout: [1, 1],
    remove: [1, 1],
    enable: [1, 2],
    disable: [1, 2],
    trust: [0, 1],
    untrust: [0, 0],
  }),
);
const shortHashLength = 16;

/** Returns the exit code. */
export async function runMcpCommand(api: Connection, args: string[], output: Output): Promise<number> {
  try {
    const { values: flags, positionals } = parseArgs({ args, options, allowPositionals: true });
    const [command, ...words] = positionals;
    if (flags.help || command === undefined || command === 'help') {
      output.report(help);
      return 0;
    }
    const [min = 1, max = 0] = wordCounts.get(command) ?? [];
    if (words.length < min || words.length > max) {
      throw new BelayError('BadRequest', `"belay mcp ${positionals.join(' ')}" is not a command.\n\n${help}`);
    }
    const folder = flags.workspace ?? '.';
    if (!existsSync(folder)) throw new BelayError('NotFound', `The workspace ${folder} does not exist.`);
    const { text, failed } = await (command === 'login'
      ? logIn(api, { workspace: realpathSync(folder), name: words[0] ?? '' }, output)
      : run(api, realpathSync(folder), command, words, flags));
    output.report(text);
    return failed ? 2 : 0;
  } catch (error) {
    output.note(messageOf(error));
    return 2;
  }
}

async function run(
  api: Connection,
  workspace: string,
  command: string,
  words: string[],
  flags: Flags,
): Promise<{ text: string; failed?: boolean }> {
  const [name = '', tool] = words;
  switch (command) {
    case 'add': {
      const inputs = pairs(flags.input, '=', '--input');
      const added = await api.call('mcp.add', { ...(await configFrom(words, flags)), inputs });
      const servers = (await api.call('mcp.list', {})).servers.filter((server) => added.includes(server.name));
      const next = `Added. To try ${added.length > 1 ? 'them' : 'it'}: belay mcp check`;
      return { text: [...servers.map(describeServer), next].join('\n') };
    }
    case 'logout': {
      const { revoked } = await api.call('mcp.signOut', { workspace, name });
      return { text: `Signed out of ${name}.${revoked ? '' : ' The service may still list Belay among your apps.'}` };
    }
    case 'remove':
      await api.call('mcp.remove', { name });
      return { text: `Removed ${name}.` };
    case 'enable':
    case 'disable':
      await api.call('mcp.switch', { workspace, name, tool, enabled: command === 'enable' });
      return { text: `Switched ${command === 'enable' ? 'on' : 'off'} ${tool ? `the tool ${tool} of ` : ''}${name}.` };
    case 'untrust':
      await api.call('mcp.trust', { workspace, hash: null });
      return { text: "The servers of this workspace's .mcp.json will not start." };
    case 'trust':
      return { text: await trust(api, workspace, name) };
  }
  const checks = command === 'check';
  const all = await (checks ? api.call('mcp.check', { workspace, name }) : api.call('mcp.list', { workspace }));
  const status = { ...all, servers: all.servers.filter((server) => !name || server.name === name) };
  return {
    text: flags.json ? JSON.stringify(status) : describeStatus(status),
    failed: status.problems.length > 0 || (checks && status.servers.some(({ state }) => state === 'failed')),
  };
}

async function logIn(
  api: Connection,
  which: { workspace: string; name: string },
  output: Output,
): Promise<{ text: string; failed?: boolean }> {
  const { url, opened } = await api.call('mcp.signIn', which);
  output.note(
    `${opened ? 'Sign in at the page that has opened in your browser' : 'Open this page to sign in'}:\n${url}`,
  );
  await api.call('mcp.awaitSignIn', which);
  const servers = (await api.call('mcp.status', { workspace: which.workspace })).servers.filter(
    ({ name }) => name === which.name,
  );
  return {
    text: [`Signed in to ${which.name}.`, ...servers.map(describeServer)].join('\n'),
    failed: servers.some(({ state }) => state === 'failed'),
  };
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
    const { 'client-id': clientId, 'client-secret': clientSecret, 'callback-port': callbackPort } = flags;
    const oauth = (clientId ?? clientSecret ?? callbackPort) && { clientId, clientSecret, callbackPort };
    return { name, text: JSON.stringify({ type: flags.transport, url: command, headers, env, oauth }) };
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

async function trust(api: Connection, workspace: string, hash: string): Promise<string> {
  const { workspaceFile: file, problems } = await api.call('mcp.status', { workspace });
  if (!file) throw new BelayError('NotFound', problems[0] ?? 'This workspace has no .mcp.json with servers in it.');
  if (hash) {
    const whole = hash.length >= shortHashLength && file.hash.startsWith(hash) ? file.hash : hash;
    await api.call('mcp.trust', { workspace, hash: whole });
    return `Agreed to ${file.path}, until it or a script that it names changes.`;
  }
  const servers = file.servers.flatMap(({ name, target, details }) => [`${name}: ${target}`, ...indented(details)]);
  const next =
    file.trust === 'agreed'
      ? 'You have agreed to it.'
      : `To agree: belay mcp trust ${file.hash.slice(0, shortHashLength)}`;
  const changes = file.changed.length > 0 ? [`${whatChanged(file.changed)} since you agreed.`] : [];
  return [`${file.path} runs these, with your permissions:`, ...indented(servers), ...changes, next].join('\n');
}
