import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, readText } from '../disk.ts';
import { isInside, workspacePath } from '../paths.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { keepEnds } from '../text.ts';

export interface InstructionFile {
  path: string;
  /** The file under a heading, ready for the model. */
  text: string;
}

/** The instruction file of one folder in the workspace: `AGENTS.md`, or `CLAUDE.md` where there is none. */
export function findInstructionFile(workspace: string, folder: string, maxBytes: number): InstructionFile | undefined {
  for (const name of ['AGENTS.md', 'CLAUDE.md']) {
    const file = join(workspace, folder, name);
    const real = ifPresent(() => realpathSync.native(file));
    // Nobody is asked before this is sent, so a link must not lead anywhere that would need approval.
    if (!real || !isInside(workspace, real) || isSecretFile(real) || isGitInternal(real) || !statSync(real).isFile()) continue;
    const path = workspacePath(workspace, file);
    const content = keepEnds((readText(real) ?? '').replaceAll('\r\n', '\n').trim(), maxBytes, `read ${path} for all of it`);
    const scope = folder === '.' ? 'this project' : `work under ${folder}/`;
    return { path, text: `# Instructions for ${scope} (${path})\n${content}` };
  }
  return undefined;
}

/** The folders between the workspace and a file in it, outermost first: `a/b/c.ts` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  const names = path.split('/').slice(0, -1);
  return names.map((_, index) => names.slice(0, index + 1).join('/'));
}
