import { resolve } from 'node:path';
import { listSessions, searchSessions } from '#core/api/browse.ts';
import { belayHome } from '#core/platform/settings.ts';
import { Belay } from '#core/runtime/belay.ts';
import { toFailure } from '#shared/errors.ts';
import { version } from '../../package.json' with { type: 'json' };
import { help, type Options, parseOptions } from './options.ts';
import { Output } from './output.ts';
import { runSessionCommand } from './session-command.ts';

/** Returns the exit code. */
export async function main(args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  const output = new Output(args.includes('--json'));
  try {
    if (args[0] === 'mcp') return await (await import('./mcp-command.ts')).runMcpCommand(args.slice(1), env);
    if (args[0] === 'doctor' && args.length === 1) return await (await import('./doctor.ts')).runDoctor(env);
    const options = parseOptions(args);
    if (options.help || options.version) {
      output.payload(options.help ? help : version);
      return 0;
    }
    return await runWithCore(options, env, output);
  } catch (error) {
    const { code, message } = toFailure(error);
    return output.result({ status: 'blocked', summary: message, error: code });
  }
}

async function runWithCore(options: Options, env: NodeJS.ProcessEnv, output: Output): Promise<number> {
  const belay = new Belay({
    home: belayHome(env),
    env,
    sessionsDir: options['sessions-dir'] && resolve(options['sessions-dir']),
    overrides: {
      routerOff: options.router === 'off',
      noMcp: options['no-mcp'],
      allow: options.allow,
      checkCommand: options.check,
    },
  });
  try {
    if (!options.list && options.search === undefined)
      return output.result(await runSessionCommand(belay, options, output));
    const found =
      options.search === undefined ? undefined : new Set(searchSessions(belay, options.search).map(({ id }) => id));
    output.sessions(listSessions(belay).filter(({ id }) => found?.has(id) ?? true));
    return 0;
  } finally {
    await belay.close();
  }
}
