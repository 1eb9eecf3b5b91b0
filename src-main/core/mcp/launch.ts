import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import type { McpLaunchView } from '#shared/api/extensions.ts';
import { BelayError } from '#shared/errors.ts';
import { isWebAddress } from '#shared/web-address.ts';
import { ifReadable, readText } from '../platform/disk.ts';
import { isSecretName } from '../platform/secret-values.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { Launch } from './entry.ts';

// From a launch as it is written to one that can run: variables, relative paths and the secrets in it.

export interface Place {
  /** The folder of the file that the entry is in. */
  folder: string;
  workspace?: string;
  /** A program wrote the entry, so what looks like a variable is plain text. */
  isLiteral?: boolean;
}

type Environment = Record<string, string | undefined>;

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${input:id}`, and `{env:NAME}` without the dollar. */
const variable = /(?:\$\{(?:(env|input):)?|\{env:)([\w./-]+)(?::-([^}]*))?\}/g;
const hidden = '••••••';

export function needsWorkspace(launch: Launch): boolean {
  return /\$\{workspace(Folder|Root)/.test(JSON.stringify(launch)) || meansWorkspaceByDot(launch);
}

/**
 * A program whose last argument is a folder has been told where to work. The official filesystem server would drop that
 * folder for any roots that it is given.
 */
export function takesRoots(launch: Launch): boolean {
  const last = launch.transport === 'stdio' ? launch.args.at(-1) : undefined;
  if (launch.transport !== 'stdio' || !last) return true;
  // A bare word such as `stdio` or `serve` is no path, whatever folders happen to be there.
  return !/^\.|[/\\]/.test(last) || !ifReadable(() => statSync(resolve(launch.cwd ?? '', last)))?.isDirectory();
}

/** An entry with a key among its headers is refused for that key, unless it has `oauth` as well. */
export function takesSignIn(launch: Launch): boolean {
  if (launch.transport === 'stdio' || launch.oauth === false) return false;
  const names = Object.keys(launch.headers);
  if (names.some((name) => name.toLowerCase() === 'authorization')) return false;
  return launch.oauth !== undefined || !names.some(isSecretName);
}

/** Throws when a variable is unset or a path is missing. */
export function resolveLaunch(written: Launch, place: Place, environment: Environment): Launch {
  const launch = expandAll(written, place, environment, (kind, name) => {
    const remedy =
      kind === 'input'
        ? `Write its value in its place, or set ${inputName(name)}`
        : 'Set it, or write the value in its place';
    throw new BelayError(
      'BadConfig',
      `The ${kind === 'input' ? 'input' : 'variable'} ${name} has no value. ${remedy}.`,
    );
  });
  if (launch.transport !== 'stdio') {
    if (isWebAddress(launch.url)) return launch;
    throw new BelayError('BadConfig', '"url" must be an address that begins with http:// or https://.');
  }
  const cwd = folderOf(launch, place);
  if (launch.cwd && !existsSync(cwd)) throw new BelayError('BadConfig', `Its "cwd", ${cwd}, does not exist.`);
  const envFile = launch.envFile && resolve(place.folder, launch.envFile);
  const saved = envFile ? readText(envFile) : '';
  if (saved === undefined) throw new BelayError('BadConfig', `Its "envFile", ${envFile}, does not exist.`);
  const env = { ...(parseEnv(saved) as Record<string, string>), ...launch.env };
  return { ...launch, env, cwd: existsSync(cwd) ? cwd : homedir() };
}

/** Where its program starts. */
export function folderOf(launch: Launch & { transport: 'stdio' }, place: Place): string {
  return resolve((meansWorkspaceByDot(launch) && place.workspace) || place.folder, launch.cwd ?? '.');
}

/** A variable that is unset is left empty. */
export function withKnownVariables(written: Launch, place: Place, environment: Environment): Launch {
  return expandAll(written, place, environment, () => '');
}

/** Adds every secret that can be told from the launch, whether or not all its variables are set. */
export function learnSecrets(secrets: Secrets, written: Launch, place: Place, environment: Environment): void {
  mapSecrets(withKnownVariables(written, place, environment), (value) => {
    secrets.addNamed({ secret: value });
    return value;
  });
}

/** A file that the user has not agreed to may have its tokens masked, but not a sentence or a command. */
export function learnPlainTokens(secrets: Secrets, written: Launch): void {
  mapSecrets(written, (value) => {
    if (/^(Bearer )?[\w.~+/=-]+$/.test(value)) secrets.addNamed({ secret: value });
    return value;
  });
}

export function describeLaunch(written: Launch): McpLaunchView {
  // A variable's name tells what would be handed over, and shell code must not be able to hide as a secret.
  const mustShow = (value: string): boolean =>
    (/^(\w+ )?$/.test(value.replace(variable, '')) && !value.includes(':-')) || /\$\(|[`|<>]/.test(value);
  const launch = mapSecrets(written, (value) => (mustShow(value) ? value : hidden));
  const lines = (pairs: Record<string, string>, between: string): string[] =>
    Object.entries(pairs).map(([name, value]) => `${quoted(name)}${between}${quoted(value, true)}`);
  if (launch.transport !== 'stdio') {
    const oauth = Object.entries(launch.oauth || {}).flatMap(([name, value]) => (value ? [[name, value]] : []));
    return { target: quoted(launch.url), details: lines({ ...launch.headers, ...Object.fromEntries(oauth) }, ': ') };
  }
  const { command, args, cwd, envFile, env } = launch;
  return {
    target: [command, ...args].map((word) => quoted(word)).join(' '),
    details: [...lines({ ...(cwd && { cwd }), ...(envFile && { envFile }) }, ': '), ...lines(env, '=')],
  };
}

/** Characters that could hide part of a command from the reader are spelled out. */
function quoted(word: string, spacesAllowed = false): string {
  if (word && !/\p{C}/u.test(word) && (spacesAllowed || !/[\s"]/.test(word))) return word;
  return JSON.stringify(word).replace(/\p{C}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

function meansWorkspaceByDot(launch: Launch): boolean {
  return (
    launch.transport === 'stdio' && (launch.cwd ? [launch.cwd] : launch.args).some((path) => /^\.[/\\]?$/.test(path))
  );
}

function inputName(id: string): string {
  return id.toUpperCase().replace(/\W/g, '_');
}

function expandAll(
  launch: Launch,
  { workspace, isLiteral }: Place,
  environment: Environment,
  whenUnset: (kind: string | undefined, name: string) => string,
): Launch {
  if (isLiteral) return launch;
  const values = new Map(
    Object.entries({
      ...environment,
      userHome: homedir(),
      workspaceFolder: workspace,
      workspaceRoot: workspace,
      workspaceFolderBasename: workspace && basename(workspace),
      pathSeparator: sep,
      '/': sep,
    }),
  );
  const expand = (text: string): string =>
    text.replace(/^~(?=$|[/\\])/, homedir).replace(variable, (_written, kind, name, fallback) => {
      const value = values.get(kind === 'input' ? inputName(name) : name);
      return value || (fallback ?? value ?? whenUnset(kind, name));
    });
  return JSON.parse(JSON.stringify(launch), (_key, value) => (typeof value === 'string' ? expand(value) : value));
}

/** Passes each secret through `change`: secret-named variables, headers, flags and query fields, and URL passwords. */
function mapSecrets(launch: Launch, change: (value: string) => string): Launch {
  const inText = (text: string): string =>
    text
      .replace(/(?<=:\/\/[^\s/:@]*:)[^\s/@]+(?=@)/g, change)
      .replace(/(?<=^|[?&;])([\w-]+)=([^&;\s]+)/g, (all, name, value) =>
        isSecretName(name) ? `${name}=${change(value)}` : all,
      )
      .replace(/^([\w-]+: ?)((?:\w+ )?\S+)$/, (all, name, value) =>
        isSecretName(name.replace(/: ?$/, '')) ? name + change(value) : all,
      );
  const inPairs = (pairs: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(pairs).map(([name, value]) => [name, isSecretName(name) ? change(value) : inText(value)]),
    );
  if (launch.transport !== 'stdio') {
    const oauth = launch.oauth && {
      ...launch.oauth,
      clientSecret: launch.oauth.clientSecret && change(launch.oauth.clientSecret),
    };
    return { ...launch, url: inText(launch.url), headers: inPairs(launch.headers), oauth };
  }
  const args = launch.args.map((word, index) => {
    const flag = launch.args[index - 1] ?? '';
    return /^--[\w-]+$/.test(flag) && isSecretName(flag) && /^[^-\s]\S*$/.test(word) ? change(word) : inText(word);
  });
  return { ...launch, args, env: inPairs(launch.env) };
}
