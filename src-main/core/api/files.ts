import { createReadStream, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { FileView, fileMethods } from '#shared/api/files.ts';
import type { Handlers } from '#shared/api/method.ts';
import { BelayError, hasCode } from '#shared/errors.ts';
import { decodeText } from '../platform/encoding.ts';
import { imageTypeOf } from '../platform/images.ts';
import { openInEditor } from '../platform/processes/editor.ts';
import { realPath } from '../platform/real-path.ts';
import { mask } from '../platform/secrets.ts';
import { readSettings, withHomeFolder } from '../platform/settings.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import type { Belay } from '../runtime/belay.ts';
import { isBinary } from '../workspace/file-content.ts';
import { assertWorkspace, isInside, workspacePath } from '../workspace/paths.ts';
import { workspaceFiles } from '../workspace/workspace-files.ts';

const maxShownBytes = 10_000_000;

interface Reached {
  /** Absolute, with links resolved. */
  real: string;
  /** From the workspace, as it was asked for. */
  name: string;
}

export function fileHandlers(belay: Belay): Handlers<typeof fileMethods> {
  return {
    'file.resolve': async ({ workspace, path }) => {
      const exact = reach(workspace, path);
      if (exact) return exact.name;
      const [only, other] = (await workspaceFiles(workspace)).filter((file) => file.endsWith(`/${path}`));
      return (only && !other && reach(workspace, only)?.name) || null;
    },
    'file.read': async ({ workspace, path }) => {
      await belay.learnSecrets(workspace);
      return view(belay, reachOrRefuse(workspace, path));
    },
    'file.openInEditor': async ({ workspace, path, line }) => {
      const { real } = reachOrRefuse(workspace, path);
      await openInEditor(readSettings(belay.home).editor, { file: real, line }, await belay.environment());
    },
  };
}

/** Nothing for a folder, a pipe, git's own files, or whatever lies or leads outside. */
function reach(workspace: string, path: string): Reached | undefined {
  assertWorkspace(workspace);
  const root = realPath(workspace);
  const asked = resolve(root, withHomeFolder(path));
  // On Windows, only looking at `\\host\share` would already connect to that host.
  if (path.includes('\0') || (asked.startsWith('\\\\') && !isInside(root, asked))) return undefined;
  try {
    const real = realpathSync.native(asked);
    if (!isInside(root, real) || isGitInternal(workspacePath(root, real)) || !statSync(real).isFile()) return undefined;
    return { real, name: workspacePath(root, isInside(root, asked) ? asked : real) };
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP', 'EACCES', 'EINVAL')) return undefined;
    throw error;
  }
}

function reachOrRefuse(workspace: string, path: string): Reached {
  const reached = reach(workspace, path);
  if (reached) return reached;
  throw new BelayError('NotFound', `${path} is not a file of this workspace. It may have been moved or deleted.`);
}

async function view({ secrets }: Belay, { real, name }: Reached): Promise<FileView> {
  const bytes = statSync(real).size;
  const content = await buffer(createReadStream(real, { end: maxShownBytes - 1 }));
  const isCut = bytes > maxShownBytes;
  const isSecret = isSecretFile(name) || isSecretFile(real);
  const mime = imageTypeOf(content);
  // A small Buffer is a view of a shared pool, all of which would cross to the window.
  if (mime && !isCut && !isSecret) return { kind: 'image', bytes, mime, data: new Uint8Array(content) };
  if (mime || isBinary(content)) return { kind: 'other', bytes };
  // The cut may fall inside a secret, whose start a stream holds back.
  const text = isCut ? secrets.stream().push(decodeText(content)) : secrets.redact(decodeText(content));
  return { kind: 'text', bytes, isCut, isSecret, text: isSecret ? namesOnly(text) : text };
}

/** Keeps the `NAME=` of each `NAME=value` and masks all else. The `AB==` that ends a key is no such line. */
function namesOnly(text: string): string {
  return text.replace(/^((?:export )?[A-Z_][A-Z\d_]*=(?=[^=\s]))?.+$/gm, (_line, name = '') => name + mask);
}
