import * as z from 'zod';
import type { McpInput } from '#shared/api/extensions.ts';
import { BelayError } from '#shared/errors.ts';
import { projectOf } from '../git/worktrees/record.ts';
import { type Change, editJsonc, parseJsonc } from '../platform/jsonc.ts';
import { editSettings, realFolder } from '../platform/settings.ts';
import { type Located, locateEntries, readConfig, serverRoots, userConfigPath, valueAt } from './config.ts';
import { looksLikeEntry, parseEntry } from './entry.ts';

export interface Pasted {
  text: string;
  /** For a lone entry. */
  name?: string;
  inputs?: Record<string, string>;
}

const inputVariable = /\$\{input:([^}]+)\}/g;
const declaredInputs = z
  .array(z.object({ id: z.string(), description: z.string().optional(), default: z.string().optional() }))
  .catch([]);

/** The `${input:id}` values that a pasted config needs from the user. */
export function inputsOf(text: string): McpInput[] {
  const document = parsePasted(text);
  const ids = new Set([...JSON.stringify(document ?? '').matchAll(inputVariable)].map(([, id = '']) => id));
  return [...ids].flatMap((id) => {
    const input = declaredInput(document, id);
    return input?.default === undefined ? [{ id, description: input?.description ?? id }] : [];
  });
}

/** The entries of a pasted config, with its inputs filled in. */
export function pastedEntries({ text, name, inputs = {} }: Pasted): Omit<Located, 'at'>[] {
  const document = parsePasted(text);
  const lone = looksLikeEntry(document);
  if (lone && !name) throw new BelayError('BadConfig', 'This server needs a name.');
  const found = lone ? [{ name: '', raw: document }] : locateEntries(document, 'The config');
  if (found.length === 0) {
    throw new BelayError('BadConfig', 'The config names no server. Expected {"mcpServers": {"name": {…}}}.');
  }
  const fill = (_key: string, value: unknown): unknown =>
    typeof value === 'string'
      ? value.replace(inputVariable, (written, id) => inputs[id] || (declaredInput(document, id)?.default ?? written))
      : value;
  return found.map((entry) => ({
    name: (found.length === 1 && name) || entry.name,
    raw: JSON.parse(JSON.stringify(entry.raw), fill),
  }));
}

/** Returns the names that were added. An invalid entry among valid ones is saved too, and shows its reason. */
export function addServers(home: string, pasted: Pasted): string[] {
  const added = pastedEntries(pasted);
  const errors = added
    .map(({ name, raw }) => parseEntry(name, raw))
    .map(({ name, error }) => error && `${name}: ${error}`);
  if (errors.every(Boolean)) throw new BelayError('BadConfig', errors.join('\n'));
  editUserConfig(home, (located, document) => {
    const root = serverRoots(document)[0] ?? ['mcpServers'];
    return added.flatMap(({ name, raw }): Change[] => {
      const existing = located.find((entry) => entry.name === name);
      if (!existing) return [[[...root, name], raw]];
      if (JSON.stringify(existing.raw) === JSON.stringify(raw)) return [];
      throw new BelayError('BadConfig', `There is already a server named "${name}". Remove it, or use another name.`);
    });
  });
  return added.map(({ name }) => name);
}

export function removeServer(home: string, name: string): void {
  editUserConfig(home, (located) => [[find(located, name, home).at, undefined]]);
}

/** Switches a server, or one of its tools, on or off. */
export function switchServer(
  home: string,
  { workspace, name, tool, enabled }: { workspace?: string; name: string; tool?: string; enabled: boolean },
): void {
  const file = readConfig(home, workspace).workspace;
  const shared = file?.trust === 'agreed' ? file.entries.find((entry) => entry.name === name) : undefined;
  editUserConfig(home, (located) => {
    const { at, raw } = file && shared ? { at: [...file.switchesAt, name], raw: {} } : find(located, name, home);
    const set = (field: string, value: unknown): Change => [[...at, field], value];
    // Whichever spelling the entry has is the one that is kept up.
    const has = (field: string): boolean => valueAt(raw, [field]) !== undefined;
    if (tool !== undefined) {
      const others = (shared ?? parseEntry(name, raw)).disabledTools.filter((other) => other !== tool);
      return [set(has('excludeTools') ? 'excludeTools' : 'disabledTools', enabled ? others : [...others, tool])];
    }
    return [
      ...(has('enabled') ? [set('enabled', enabled)] : []),
      ...(has('disabled') || !has('enabled') ? [set('disabled', !enabled)] : []),
    ];
  });
}

/** Agrees to the files that the user was shown, whose hash is `hash`. Null takes the agreement back. */
export function trustWorkspaceFile(home: string, workspace: string, hash: string | null): void {
  const file = readConfig(home, workspace).workspace;
  if (hash !== null && file?.hash !== hash) {
    throw new BelayError(
      'BadRequest',
      '.mcp.json or a file that it names has changed since it was shown. Look at it again.',
    );
  }
  const at = ['workspaces', file?.project ?? realFolder(projectOf(home, workspace))];
  const agreement = hash === null ? undefined : file?.agreement;
  editSettings(home, [
    [[...at, 'trustedMcpHash'], agreement?.hash ?? ''],
    [[...at, 'trustedMcpFiles'], agreement?.files ?? []],
  ]);
}

/** Instructions often show a fenced block, only the inside of the braces, or just a command line or an address. */
function parsePasted(text: string): unknown {
  const body = text
    .trim()
    .replace(/^```\w*|```$/g, '')
    .trim();
  if (/^"[^"]*"\s*:/.test(body)) return parseJsonc(`{${body}\n}`, 'The config');
  if (/^([{[]|\/[/*]|$)/.test(body)) return parseJsonc(body, 'The config');
  if (/^https?:\S+$/i.test(body)) return { url: body };
  const written = body.replace(/\\\r?\n/g, ' ').match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const words = written.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  const env = words.slice(0, start).map((word) => word.split(/=(.*)/s, 2));
  return { command: words[start], args: words.slice(start + 1), ...(start > 0 && { env: Object.fromEntries(env) }) };
}

function declaredInput(document: unknown, id: string): z.infer<typeof declaredInputs>[number] | undefined {
  const declared = valueAt(document, ['inputs']) ?? valueAt(document, ['mcp', 'inputs']);
  return declaredInputs.parse(declared).find((input) => input.id === id);
}

function find(located: Located[], name: string, home: string): Located {
  const entry = located.find((other) => other.name === name);
  if (entry) return entry;
  throw new BelayError('NotFound', `There is no server named "${name}" in ${userConfigPath(home)}.`);
}

function editUserConfig(home: string, changes: (located: Located[], document: unknown) => Change[]): void {
  const path = userConfigPath(home);
  editJsonc(path, (document) => changes(locateEntries(document, path), document));
}
