import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import { isObject } from '../platform/json.ts';

// One server's entry in a config file, in the spellings of every common client.

/** How to reach a server. In an entry its strings may still hold variables. */
export type Launch =
  | { transport: 'stdio'; command: string; args: string[]; env: Record<string, string>; envFile?: string; cwd?: string }
  /** `http` falls back to `sse` when the server turns it down. */
  | { transport: 'http' | 'sse'; url: string; headers: Record<string, string>; oauth?: OAuthClient | false };

/** What an entry may say about its sign-in. With no `clientId`, Belay registers itself. */
export interface OAuthClient {
  clientId?: string;
  clientSecret?: string;
  /** Separated by spaces. */
  scopes?: string;
  redirectUri?: string;
}

export interface Entry {
  name: string;
  enabled: boolean;
  disabledTools: string[];
  /** How long a call may go without an answer or a report of progress. */
  timeoutMs: number;
  /** Absent when the entry is invalid, and then `error` says why. */
  launch?: Launch;
  error?: string;
  notes: string[];
}

const defaultTimeoutMs = 120_000;
const spellings: Record<string, string> = {
  transport: 'type',
  transportType: 'type',
  environment: 'env',
  serverUrl: 'url',
  httpUrl: 'url',
  excludeTools: 'disabledTools',
};
const transports: Record<string, Launch['transport']> = {
  stdio: 'stdio',
  local: 'stdio',
  http: 'http',
  streamablehttp: 'http',
  remote: 'http',
  sse: 'sse',
};

const scalar = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const texts = z.array(scalar, 'must be a list');
const pairs = z.record(z.string(), scalar, 'must be an object of names and values').default({});
const namesNoProgram = 'must name the program to start';
const program = z.string().trim().min(1, namesNoProgram);
const flag = z.boolean('must be true or false').optional();
const common = {
  type: z.string('must be text').optional(),
  enabled: flag,
  disabled: flag,
  disabledTools: texts.default([]),
  timeout: z.coerce.number('must be a number').positive('must be above 0').max(1e9, 'is too long').optional(),
};
const localEntry = z.object({
  ...common,
  command: z.union([program, z.tuple([program], scalar)], namesNoProgram),
  args: texts.default([]),
  env: pairs,
  envFile: z.string('must be a path').optional(),
  cwd: z.string('must be a path').optional(),
});
const scopeList = z.union([z.string(), texts.transform((list) => list.join(' '))], 'must be text or a list').optional();
const oauthFields = z.object(
  {
    clientId: scalar.optional(),
    clientSecret: scalar.optional(),
    scopes: scopeList,
    scope: scopeList,
    callbackPort: z.coerce.number('must be a port').int('must be a port').min(1).max(65_535).optional(),
    redirectUri: z
      .string('must be an address')
      .regex(/^http:\/\/(localhost|127\.0\.0\.1|\[::1\]):\d{1,5}(\/|$)/, 'must be like http://localhost:8765/callback')
      .optional(),
  },
  'must be an object, or false',
);
const oauthClient = oauthFields.transform(
  ({ scope, scopes = scope, callbackPort, redirectUri, ...client }): OAuthClient => ({
    ...client,
    scopes,
    redirectUri: redirectUri ?? (callbackPort ? `http://localhost:${callbackPort}/callback` : undefined),
  }),
);
const remoteEntry = z.object({
  ...common,
  url: z.string('must be an address').trim(),
  headers: pairs,
  oauth: z.preprocess((value) => (typeof value === 'boolean' ? undefined : value), oauthClient.optional()),
});

export function looksLikeEntry(value: unknown): boolean {
  if (!isObject(value)) return false;
  const { command, url } = respelled(value);
  return typeof command === 'string' || Array.isArray(command) || typeof url === 'string';
}

export function parseEntry(name: string, raw: unknown): Entry {
  const fields = isObject(raw) ? respelled(raw) : {};
  const enabled = fields.disabled !== true && fields.enabled !== false;
  const entry: Entry = { name, enabled, disabledTools: [], timeoutMs: defaultTimeoutMs, notes: [] };
  if (fields.command === undefined && fields.url === undefined) {
    return { ...entry, error: 'It needs a "command" to start or a "url" to connect to.' };
  }

  const type = String(fields.type ?? (fields.command === undefined ? 'http' : 'stdio'));
  const transport = new Map(Object.entries(transports)).get(type.toLowerCase().replace(/[-_ ]/g, ''));
  if (!transport) return { ...entry, error: `Its type is "${type}". Belay speaks stdio, http and sse.` };

  const schema = transport === 'stdio' ? localEntry : remoteEntry;
  const { data, error } = schema.safeParse(fields);
  if (!data) {
    return { ...entry, error: error.issues.map(({ path, message }) => `"${path.join('.')}" ${message}.`).join(' ') };
  }

  const ignored = Object.keys(fields).filter((field) => !Object.hasOwn(schema.shape, field));
  if (transport !== 'stdio' && isObject(fields.oauth)) {
    const unknown = Object.keys(fields.oauth).filter((field) => !Object.hasOwn(oauthFields.shape, field));
    ignored.push(...unknown.map((field) => `oauth.${field}`));
  }
  if (ignored.length > 0) entry.notes.push(`Belay ignores ${ignored.map((field) => `"${field}"`).join(', ')}.`);
  if (data.timeout) {
    // Some clients count seconds, up to an hour, and others milliseconds.
    entry.timeoutMs = data.timeout < 1000 ? data.timeout * 1000 : data.timeout;
    if (data.timeout >= 1000 && data.timeout <= 3600) entry.notes.push('"timeout" is read as milliseconds.');
  }
  entry.disabledTools = data.disabledTools;
  if ('url' in data) {
    const { url, headers } = data;
    const oauth = fields.oauth === false ? false : data.oauth;
    return { ...entry, launch: { transport: transport === 'sse' ? 'sse' : 'http', url, headers, oauth } };
  }
  const [command, ...first] = typeof data.command === 'string' ? [data.command] : data.command;
  const { args, env, envFile, cwd } = data;
  return { ...entry, launch: { transport: 'stdio', command, args: [...first, ...args], env, envFile, cwd } };
}

function respelled(raw: JsonObject): JsonObject {
  const fields = Object.entries(raw).filter(([, value]) => value !== null);
  return Object.fromEntries(
    fields.map(([field, value]) => {
      const usual = Object.hasOwn(spellings, field) ? spellings[field] : undefined;
      return [usual && !(usual in raw) ? usual : field, value];
    }),
  );
}
