import './schema-config.ts';
import { resolve } from 'node:path';
import { belayHome, type Connection, openCore } from '#core/api/index.ts';
import { BelayError, toFailure } from '#shared/errors.ts';
import { version } from '../../package.json' with { type: 'json' };
import { listSessions } from './list.ts';
import { help, isConversation, parseOptions } from './options.ts';
import { Output, type Result } from './output.ts';
import { runSessionCommand } from './session-command.ts';

/** Returns the exit code. */
export async function main(args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  const output = new Output(args.includes('--json'));
  const code = await runCommand(args, env, output).catch((error) => {
    const { code: name, message } = toFailure(error);
    return output.result({ status: 'blocked', summary: message, error: name });
  });
  return (await output.wasDelivered()) ? code : 2;
}

async function runCommand(args: string[], env: NodeJS.ProcessEnv, output: Output): Promise<number> {
  async function withCore<Outcome>(
    command: (api: Connection) => Promise<Outcome>,
    sessionsDir?: string,
  ): Promise<Outcome> {
    const core = openCore({ home: belayHome(env), env, sessionsDir: sessionsDir && resolve(sessionsDir) });
    try {
      return await command(core.connect((push) => output.push(push), { followsAll: true }));
    } finally {
      await core.close();
    }
  }

  // A task may begin with the word too.
  if (args[0] === 'acp' && (args[1]?.startsWith('-') ?? true)) {
    if (args.length === 1) return (await import('../acp/serve.ts')).serveEditor(env);
    throw new BelayError('BadRequest', 'belay acp takes no options. The editor chooses the folder, mode and model.');
  }
  if (args[0] === 'mcp') {
    return withCore(async (api) => (await import('./mcp-command.ts')).runMcpCommand(api, args.slice(1), output));
  }
  if (args[0] === 'doctor' && args.length === 1) {
    return withCore(async (api) => (await import('./doctor.ts')).runDoctor(api, output));
  }
  const options = parseOptions(args);
  if (options.help || options.version) {
    output.payload(options.help ? help : version);
    return 0;
  }
  const lists = options.list || options.search !== undefined;
  const outcome = await withCore<number | Result>(async (api) => {
    if (lists) return listSessions(api, options, output);
    if (isConversation(options)) return (await import('./conversation/converse.ts')).converse(api, options, output);
    return runSessionCommand(api, options, output);
  }, options['sessions-dir']);
  // A job prints until closing the core has ended it, and the result has to be the last line.
  return typeof outcome === 'number' ? outcome : output.result(outcome);
}
