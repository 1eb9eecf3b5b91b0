import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import type * as Library from '@napi-rs/keyring';
import { messageOf } from '#shared/errors.ts';
import { untilAborted } from './abort.ts';
import { runProgram } from './processes/launch.ts';

// The system's keyring: the Keychain, Windows' Credential Manager, or a Secret Service such as GNOME Keyring.

/** With no item, it only asks whether there is a keyring, which never prompts the user. */
interface Question {
  item?: string;
  /** Written before the item is read. */
  password?: string;
}

export type KeyringAnswer =
  | { state: 'open'; password: string | null }
  /** `locked` covers one that refuses or stays silent. */
  | { state: 'absent' | 'locked'; reason: string };

/** Long enough to type a password into the system's prompt. */
const timeoutMs = 60_000;
const silent: KeyringAnswer = { state: 'locked', reason: 'it did not answer' };

export async function askKeyring(question: Question, signal: AbortSignal): Promise<KeyringAnswer> {
  if (process.env.BELAY_KEYRING === 'off') return { state: 'absent', reason: 'BELAY_KEYRING is off' };
  const require = createRequire(import.meta.url);
  try {
    const library = require.resolve('@napi-rs/keyring');
    if (!process.versions.electron) return await askInChild(library, question, signal);
    // The packaged app cannot run a script, and its main process kills a core that does not quit.
    return (await untilAborted(ask(require(library), question), AbortSignal.timeout(timeoutMs))) ?? silent;
  } catch (error) {
    return { state: 'absent', reason: `its library cannot be loaded: ${messageOf(error)}` };
  }
}

/** A call that waits on an unlock prompt cannot be cancelled, and Node does not exit until it returns. A child can be ended. */
async function askInChild(library: string, question: Question, signal: AbortSignal): Promise<KeyringAnswer> {
  const script = `(${ask})(require(process.argv[1]), JSON.parse(fs.readFileSync(0, 'utf8')))
    .then((answer) => console.log(JSON.stringify(answer)))`;
  const names = /^(DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|HOME|SystemRoot)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));
  const { exitCode, stdout, stderr } = await runProgram(process.execPath, ['-e', script, library], {
    cwd: tmpdir(),
    env: env as Record<string, string>,
    input: JSON.stringify(question),
    timeoutMs,
    signal,
  });
  if (exitCode) throw new Error(/^\w*Error: (.*)/m.exec(stderr)?.[1] ?? stderr);
  return exitCode === null ? silent : JSON.parse(stdout.toString());
}

/** The child runs this function's text, so it may use nothing else of this file. */
async function ask({ AsyncEntry }: typeof Library, { item, password }: Question): Promise<KeyringAnswer> {
  let entry: Library.AsyncEntry | undefined;
  try {
    // Left to itself, the library falls back to the kernel's keyring, which a restart empties.
    entry = new AsyncEntry('Belay', item ?? 'any', { linux: { store: 'secret-service' } });
    if (password) await entry.setPassword(password);
    return { state: 'open', password: item ? await entry.getPassword() : null };
  } catch (error) {
    const reason = (error as Error).message;
    return { state: entry || /not receive a reply|timed out/i.test(reason) ? 'locked' : 'absent', reason };
  }
}
