import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { BelayError, messageOf } from '#shared/errors.ts';
import type { SavedProject } from '#shared/settings.ts';
import { counterpartIn, projectOf } from '../git/worktrees/record.ts';
import { ifPresent, readText } from '../platform/disk.ts';
import { isObject } from '../platform/json.ts';
import { parseJsonc } from '../platform/jsonc.ts';
import { readSettings, realFolder } from '../platform/settings.ts';
import { sha256 } from '../platform/text.ts';
import { projectHolding, projectSettings } from '../workspace/project.ts';
import { type Entry, looksLikeEntry, parseEntry } from './entry.ts';
import { type NamedFile, namedFiles } from './named-files.ts';

export interface ConfigFile {
  path: string;
  entries: Entry[];
  /** Why the file could not be read. */
  error?: string;
}

export interface Config {
  user: ConfigFile;
  workspace?: ConfigFile & {
    /** Of the file and of those that it names, as they are now. */
    hash: string;
    trust: 'agreed' | 'new' | 'changed';
    /** The files that have changed since the user agreed. */
    changed: string[];
    /** What agreeing would save. `isIncomplete`: the saved one is of the file alone. */
    agreement: { hash: string; files: string[]; isIncomplete: boolean };
    /** Where its servers run. In a worktree, they work on the worktree's files. */
    root: string;
    /** The folder that holds the file: the workspace, or the project around it. */
    project: string;
    /** Where the user's file keeps its switches. */
    switchesAt: string[];
  };
}

/** An entry as it is written, and where in its document. */
export interface Located {
  name: string;
  at: string[];
  raw: unknown;
}

const maxConfigBytes = 1_000_000;
/** Earlier versions of a script stay agreed to, for another branch, a worktree or an undo. */
const maxEarlierFiles = 20;
const roots = [['mcpServers'], ['servers'], ['mcp', 'servers'], ['mcp'], ['context_servers']];

/** Belay writes nothing into a workspace, so what is switched off in its file is kept in the user's own. */
const switchesSchema = z.record(
  z.string(),
  z.object({ disabled: z.boolean().optional(), disabledTools: z.array(z.string()).optional() }),
);

export function userConfigPath(home: string): string {
  return join(home, 'mcp.json');
}

export function valueAt(document: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), document);
}

/** The places in a document that hold servers. */
export function serverRoots(document: unknown): string[][] {
  const nested = isObject(valueAt(document, ['mcp', 'servers']));
  return roots.filter((root) => isObject(valueAt(document, root)) && !(nested && root.join() === 'mcp'));
}

/** The entries under any of the usual keys, and those that stand at the top with no key above them. */
export function locateEntries(document: unknown, source: string): Located[] {
  if (document === undefined) return [];
  const misshapen = roots.find(([key = '']) => valueAt(document, [key]) != null && !isObject(valueAt(document, [key])));
  if (!isObject(document) || misshapen) {
    throw new BelayError('BadConfig', `${source} must have the shape {"mcpServers": {"name": {…}}}.`);
  }
  const under = (root: string[]): Located[] =>
    Object.entries(valueAt(document, root) ?? {}).map(([name, raw]) => ({ name, at: [...root, name], raw }));
  const found = [...serverRoots(document).flatMap(under), ...under([]).filter(({ raw }) => looksLikeEntry(raw))];
  const byName = new Map(found.map((entry) => [entry.name, entry]));
  const twice = found.find((entry) => byName.get(entry.name) !== entry);
  if (twice) throw new BelayError('BadConfig', `${source} has two servers named "${twice.name}". Rename one.`);
  return found;
}

/** A broken file is reported in its `error`, because it must not stop a run. */
export function readConfig(home: string, workspace: string | undefined): Config {
  const { document, text: _, ...user } = readFile(userConfigPath(home));
  if (workspace === undefined) return { user };
  const settings = readSettings(home);
  const project = projectHolding(settings, projectOf(home, workspace), '.mcp.json');
  const { text, path, entries, error } = readFile(join(project, '.mcp.json'));
  if (entries.length === 0 && !error) return { user };

  const savedAs = Object.keys(valueAt(document, ['workspaces']) ?? {}).find((key) => realFolder(key) === project);
  const switchesAt = ['workspaces', savedAs ?? project];
  const switches = switchesSchema.safeParse(valueAt(document, switchesAt) ?? {}).data;
  const switched = entries.map((entry) => {
    const { disabled = !entry.enabled, disabledTools = entry.disabledTools } = switches?.[entry.name] ?? {};
    // While the switches cannot be read, a server that the user switched off must not come back on.
    return { ...entry, enabled: !disabled && !user.error && switches !== undefined, disabledTools };
  });
  const root = counterpartIn(home, workspace, project);
  const files = entries.flatMap(({ launch }) => namedFiles(launch, root));
  const trust = trustIn(text, files, projectSettings(settings, project));
  return { user, workspace: { path, entries: switched, error, ...trust, project, root, switchesAt } };
}

function trustIn(
  text: string,
  files: NamedFile[],
  { trustedMcpHash, trustedMcpFiles }: SavedProject,
): Pick<NonNullable<Config['workspace']>, 'hash' | 'trust' | 'changed' | 'agreement'> {
  const hash = sha256(text);
  const present = [...new Set(files.map((file) => file.hash))];
  const earlier = (trustedMcpFiles ?? []).filter((one) => !present.includes(one)).slice(0, maxEarlierFiles);
  const unknown = files.filter((file) => trustedMcpFiles && !trustedMcpFiles.includes(file.hash));
  const paths = [...(trustedMcpHash === hash ? [] : ['.mcp.json']), ...unknown.map(({ path }) => path)];
  const changed = trustedMcpHash ? [...new Set(paths)] : [];
  return {
    hash: sha256(text + present.join()),
    trust: trustedMcpHash ? (changed.length > 0 ? 'changed' : 'agreed') : 'new',
    changed,
    agreement: { hash, files: [...present, ...earlier], isIncomplete: !trustedMcpFiles },
  };
}

function readFile(path: string): ConfigFile & { text: string; document?: unknown } {
  try {
    const stats = ifPresent(() => statSync(path));
    if (!stats) return { path, text: '', entries: [] };
    if (!stats.isFile() || stats.size > maxConfigBytes) {
      throw new BelayError('BadConfig', `${path} must be a file of at most 1 MB.`);
    }
    const text = readText(path) ?? '';
    const document = parseJsonc(text, path);
    return {
      path,
      text,
      document,
      entries: locateEntries(document, path).map(({ name, raw }) => parseEntry(name, raw)),
    };
  } catch (error) {
    return { path, text: '', entries: [], error: messageOf(error) };
  }
}
