import { dirname } from 'node:path';
import type { Access } from '../../policy/access.ts';
import { entryAt } from '../../sandbox/mounts.ts';
import { type Located, locate } from '../../workspace/locate.ts';
import { isInside } from '../../workspace/paths.ts';
import type { ToolContext } from '../tool.ts';

/**
 * A name in `/tmp` means what it means to commands, unless it can only be meant for the machine's: that has the newer
 * file, or alone has the folder. With `replaces`, a file of the machine's counts only if the model has seen it, and a
 * place that the user has named is the machine's, since that is where they will look.
 */
export async function asCommandsSee(context: ToolContext, named: Located, { replaces = false } = {}): Promise<Located> {
  const { workspace, seenFiles } = context;
  const own = !isInside(workspace, named.path) && (await context.inOwnTmp?.(named.path));
  if (!own || (replaces && isAskedFor(context, named.name))) return named;
  const found = locate(workspace, own.path);
  // A command has put a link there, so what that leads to is judged as if it had been named.
  if (!isInside(own.root, found.path)) return found;

  const [machines, commands] = [entryAt(named.path), entryAt(found.path)];
  const isNewer = machines && (!commands || (commands.isFile() && machines.mtimeMs > commands.mtimeMs));
  if (isNewer && (!replaces || seenFiles.has(named.name))) return named;
  if (entryAt(dirname(named.path)) && !entryAt(dirname(found.path))) return named;
  return { ...named, path: found.path, isScratch: true };
}

/** What to tell the model of a file that the user wants in `/tmp`, and that a command has put in its own. */
export async function explainUnseenFile(context: ToolContext, command: string): Promise<string | undefined> {
  for (const path of placesInTmp(command).filter((place) => isAskedFor(context, place))) {
    // The command has run, so its result must not be lost to a sandbox that cannot be asked.
    const own = await context.inOwnTmp?.(path).catch(() => undefined);
    if (!own || !entryAt(own.path)) continue;
    return `${path} is in the sandbox's own /tmp, which the user does not see. If they want it there, use write, or copy ${own.path} to it with outside_sandbox.`;
  }
  return undefined;
}

/** Whether the user has named the file, or a folder around it. */
function isAskedFor({ asked = '' }: ToolContext, path: string): boolean {
  return placesInTmp(asked).some((place) => isInside(place, path));
}

function placesInTmp(text: string): string[] {
  return text.match(/(?<![\w.~/-])(\/var)?\/tmp\b(\/[^\s"'`;&|]*[\p{L}\d])?/gu) ?? [];
}

/** Commands can print their own files unasked, so reading those needs no approval either. */
export function accessToRead({ path, isScratch }: Located): Access {
  return isScratch ? { kind: 'none' } : { kind: 'read', path };
}
