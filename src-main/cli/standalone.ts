import { McpHub } from '#core/mcp/hub.ts';
import { childEnvironment } from '#core/platform/processes/environment.ts';
import { Secrets } from '#core/platform/secrets.ts';
import { belayHome } from '#core/platform/settings.ts';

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
