import { Secrets } from '#core/policy/secrets.ts';
import { childEnvironment } from '#core/processes/environment.ts';
import { belayHome } from '#core/settings.ts';
import { McpHub } from '#core/tools/mcp/hub.ts';

// For `belay mcp` and `belay doctor`, which work without a session.

/** A hub for one command, with no session behind it. */
export function commandLineHub(env: NodeJS.ProcessEnv, secrets = new Secrets()): McpHub {
  secrets.addNamed(env);
  const environment = (): Promise<Record<string, string>> =>
    childEnvironment(env, { login: false, onWarning: console.error });
  return new McpHub({ home: belayHome(env), secrets, environment, onChange: () => {} });
}

/** Servers write some of this text, so it may not steer the terminal. */
export function print(text: string): 0 {
  process.stdout.write(`${text.replace(/[^\P{Cc}\n\t]/gu, '')}\n`);
  return 0;
}
