import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, posix } from 'node:path';
import type { Session } from '../log/session.ts';
import { readText } from '../platform/disk.ts';
import { keepEnds } from '../platform/text.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { ifReadable } from '../skills/skills.ts';
import { isInside, workspacePath } from '../workspace/paths.ts';

export interface InstructionFile {
  path: string;
  /** The file under a heading, ready for the model. */
  text: string;
}

/** The instruction file of one folder in the workspace: `AGENTS.md`, or `CLAUDE.md` where there is none. */
export function findInstructionFile(workspace: string, folder: string, maxBytes: number): InstructionFile | undefined {
  for (const name of ['AGENTS.md', 'CLAUDE.md']) {
    const file = join(workspace, folder, name);
    const real = existsSync(file) && realpathSync.native(file);
    // Nobody is asked before this is sent, so a link must not lead anywhere that would need approval.
    if (
      !real ||
      !isInside(workspace, real) ||
      isSecretFile(real) ||
      isGitInternal(workspacePath(workspace, real)) ||
      !statSync(real).isFile()
    )
      continue;
    const path = workspacePath(workspace, file);
    const content = keepEnds(
      (readText(real) ?? '').replaceAll('\r\n', '\n').trim(),
      maxBytes,
      `read ${path} for all of it`,
    );
    const scope = folder === '.' ? 'this project' : `work under ${folder}/`;
    return { path, text: `# Instructions for ${scope} (${path})\n${content}` };
  }
  return undefined;
}

/** Adds to the model's view the instruction files of the folders that lead to `path`, the first time that it works there. */
export function loadNestedInstructions(session: Session, path: string, budget: number): void {
  const { workspace, instructionFiles } = session.state;
  if (isAbsolute(path)) return;
  const names = path.split('/').slice(0, -1);
  for (const [index, name] of names.entries()) {
    // A dependency's instructions are for its own maintainers.
    if (name === 'node_modules') return;
    const folder = names.slice(0, index + 1).join('/');
    if (instructionFiles.some((loaded) => posix.dirname(loaded) === folder)) continue;
    const file = ifReadable(() => findInstructionFile(workspace, folder, budget / 12));
    if (file) session.append('notice', { topic: 'instructions', ...file });
  }
}
