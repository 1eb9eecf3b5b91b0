import { posix } from 'node:path';
import type { Reach } from '#shared/events/index.ts';
import { isSecretFile } from '../policy/sensitive-paths.ts';
import type { FileHistory } from './file-history.ts';
import { kindOf, sameContent } from './file-state.ts';
import type { ChangeFacts } from './found-changes.ts';
import { type Mirror, type SeenChange, split } from './tracker/mirror.ts';

/** Build output, reports, snapshots and lock files. */
const toolsFile =
  /(^|\/)(dist|build|out|coverage|htmlcov|test-results|playwright-report|__snapshots__|[^/]+\.egg-info)\/|\.(snap|ambr|golden|log|map|tsbuildinfo|min\.js|lockb?)$|[-.]lock\.(json|yaml)$|(^|\/)(go\.sum|junit\.xml|coverage\.xml|next-env\.d\.ts|\.eslintcache)$/;
const manifest =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile|composer\.json)$/;
const toolsContent = /\0|@generated|DO NOT EDIT|auto-?generated/i;
const source =
  /\.([cm]?[jt]sx?|vue|svelte|s?css|py|rb|php|go|rs|java|kt|swift|cs|[ch](pp)?|cc|exs?|dart|sh|sql|mdx?|toml|ya?ml)$/;
/** More new files than a person makes while a check runs. */
const maxCreated = 12;
const headBytes = 2000;

/**
 * For a command that checks or installs, tells the changes that look like a person's saves: text that is neither a tool's
 * output nor in a file that the command names.
 */
export function handworkTest(
  reach: Reach,
  { mirror, history }: { mirror: Mirror; history: FileHistory },
): (change: SeenChange, facts: ChangeFacts) => boolean {
  const extensionsByFolder = new Map<string, Set<string>>();
  /** Apart from source, people add files like those that a folder has. A report is like none. */
  function hasOlderLike(path: string, created: Set<string>): boolean {
    const [folder] = split(path);
    const isOlder = (name: string): boolean => !created.has(posix.join(folder, name));
    const extensions =
      extensionsByFolder.get(folder) ?? new Set(mirror.namesIn(folder).filter(isOlder).map(posix.extname));
    extensionsByFolder.set(folder, extensions);
    return posix.extname(path) !== '' && extensions.has(posix.extname(path));
  }
  function isCompiledInPlace(path: string): boolean {
    const [folder, name] = split(path);
    const origin = name.replace(/\.(js|d\.ts)$/, '.ts');
    return origin !== name && mirror.namesIn(folder).includes(origin);
  }
  function wasMadeByCheck(path: string): boolean {
    const [first] = history.stepsByPath.get(path) ?? [];
    const maker = first && !first.before && !first.change.unsure && history.reaches.get(first.callId ?? '');
    return !!maker && !isNamed(maker, path);
  }
  return ({ path, before, after }, { isIgnored, created }) => {
    if (!after || kindOf(after) !== 'file' || sameContent(before, after) || isNamed(reach, path)) return false;
    if (isIgnored ? !isSecretFile(path) : toolsFile.test(path) || (reach.installs && manifest.test(path))) return false;
    const isNewSource = source.test(path) && created.size <= maxCreated;
    if (before ? wasMadeByCheck(path) : !isNewSource && !hasOlderLike(path, created)) return false;
    if (isCompiledInPlace(path)) return false;
    if (before && mirror.content(before)?.includes('InlineSnapshot()')) return false;
    const head = mirror.content(after)?.toString('latin1', 0, headBytes);
    return head !== undefined && !toolsContent.test(head);
  };
}

function isNamed({ named = [] }: Reach, path: string): boolean {
  return named.some((name) => name === '.' || `${path}/`.startsWith(`${name}/`));
}
