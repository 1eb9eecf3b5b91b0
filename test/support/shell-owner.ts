// A process that owns children and is there to be killed. Arguments: session folder, workspace, command, and "sandboxed" or nothing.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

registerHooks({
  load(url, context, next) {
    if (!url.endsWith('?raw')) return next(url, context);
    const source = `export default ${JSON.stringify(readFileSync(new URL(url), 'utf8'))}`;
    return { format: 'module', source, shortCircuit: true };
  },
});
const { Secrets } = await import('#core/platform/secrets.ts');
const { childEnvironment } = await import('#core/platform/processes/environment.ts');
const { ownerVariable, ownProcess } = await import('#core/platform/processes/watchdog.ts');
const { SessionFolder } = await import('#core/log/folder.ts');
const { Shell } = await import('#core/shell/shell.ts');
const { plainSandbox } = await import('./plain-sandbox.ts');

const [dir = '', workspace = '', text = '', sandboxed] = process.argv.slice(2);
const env = await childEnvironment(process.env, { login: false, onWarning: console.error });
// One child that is only marked and one that is only registered.
const marked = spawn('sleep', ['60'], { env: { ...env, [ownerVariable]: '1' }, detached: true, stdio: 'ignore' });
const registered = spawn('sh', ['-c', 'sleep 60; :'], { env: {}, detached: true, stdio: 'ignore' });
ownProcess(registered.pid ?? 0);
for (const child of [marked, registered]) child.unref();
console.log(`pid=${marked.pid} pid=${registered.pid}`);

const shared = { workspace, folder: new SessionFolder(dir), secrets: new Secrets() };
const sandbox = sandboxed ? plainSandbox(workspace, dir, async () => env) : undefined;
const shell = new Shell({ ...shared, environment: async () => env, onLateEnd: () => {}, sandbox });
await shell.run({ text, background: false, unprompted: false }, 60, {
  ...shared,
  callId: 'call',
  signal: new AbortController().signal,
  resultBytes: 6000,
  seqInView: () => undefined,
  showOutput: (output) => process.stdout.write(output.text),
});
await shell.close();
