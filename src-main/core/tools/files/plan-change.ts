import { readFileSync, statSync } from 'node:fs';
import { ToolError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import { hasRoomFor, saveCopy, syncCopy } from '../../changes/copies.ts';
import type { ToolResult } from '../../log/call.ts';
import { ifPresent } from '../../platform/disk.ts';
import { decodeText } from '../../platform/encoding.ts';
import { sha256 } from '../../platform/text.ts';
import { isGitInternal, isSecretFile } from '../../policy/sensitive-paths.ts';
import { checkForLinePrefixes, checkForMarkers, checkForStandIns } from '../../workspace/editing/content-checks.ts';
import { isBinary, maxEditableBytes } from '../../workspace/file-content.ts';
import { explained, type Located } from '../../workspace/locate.ts';
import { isInside } from '../../workspace/paths.ts';
import { isReadOnly, replaceUserFile } from '../../workspace/user-file.ts';
import type { Plan, ToolContext } from '../tool.ts';
import { accessToRead } from './scratch.ts';

interface Existing {
  bytes: Buffer;
  hash: string;
  /** How many other names the file has, as hard links. */
  otherLinks: number;
}

interface Draft {
  bytes: Buffer;
  /** What the model is told once it is written. */
  report: string;
}

type Drafter = (existing: Existing | undefined) => Draft | Promise<Draft>;

/** The plan that `write` and `edit` share. `fresh` is the text that the model supplied. */
export async function planChange(context: ToolContext, file: Located, fresh: string, draft: Drafter): Promise<Plan> {
  try {
    return await planDraft(context, file, fresh, draft);
  } catch (thrown) {
    const error = explained(thrown);
    const guarded = !isInside(context.workspace, file.path) || isSecret(context, file) || isGitInternal(file.name);
    if (!guarded || !(error instanceof ToolError)) throw error;
    // Why it failed tells something of the file, so the answer needs the same approval as reading it.
    return { target: file.name, access: accessToRead(file), run: () => Promise.reject(error) };
  }
}

async function planDraft(context: ToolContext, file: Located, fresh: string, draft: Drafter): Promise<Plan> {
  const { path, name, isScratch } = file;
  const { folder } = context;
  const existing = load(file);
  const { bytes, report } = await draft(existing);
  const [before, after] = [decodeText(existing?.bytes ?? null), decodeText(bytes)];
  checkForMarkers(before, fresh);
  checkForLinePrefixes(before, fresh, after);
  const { countChangedLines, unifiedDiff } = await import('../../platform/line-diff.ts');
  const change = {
    path: name,
    before: existing?.hash ?? null,
    after: sha256(bytes),
    ...countChangedLines(before, after),
  };
  checkForStandIns(before, fresh, change.removed);
  if (change.before === change.after) {
    const run: Plan['run'] = async () => ({ status: 'ok', text: `No change: ${name} already has this text.` });
    return { target: name, access: accessToRead(file), run };
  }

  // Leave to change a line of a secret file is not leave to show the lines around it.
  const hidesNeighbours = existing !== undefined && isSecret(context, file);
  const undoable = hasRoomFor(folder, [existing?.bytes.length ?? 0, bytes.length]);
  let synced: Promise<void> | undefined;
  return {
    target: name,
    access: {
      kind: 'write',
      path,
      undoable,
      isScratch,
      otherLinks: existing?.otherLinks || undefined,
      diff: () => unifiedDiff(name, before, after, hidesNeighbours ? 0 : undefined),
    },
    change: isScratch ? undefined : change,
    prepare(): void {
      if (!undoable || isScratch) return;
      if (existing) saveCopy(folder, existing.hash, existing.bytes);
      // The copy and the log are synced side by side. A failure is met in `run`, before anything is written.
      synced = existing && syncCopy(folder, existing.hash);
      void Promise.allSettled([synced]);
      saveCopy(folder, change.after, bytes);
    },
    async run(): Promise<ToolResult> {
      await synced;
      try {
        if (!replaceUserFile({ path, expected: change.before, content: bytes, sessionId: folder.id })) {
          throw new ToolError(`Not written: ${name} has just been changed by someone else. Read it again.`);
        }
      } catch (error) {
        throw explained(error);
      }
      if (isScratch) {
        const where = existing ? '' : ` This /tmp is the sandbox's own. The user would find the file at ${path}`;
        return { status: 'ok', text: report + where };
      }
      return { status: 'ok', text: file.notice + (hidesNeighbours ? `Changed ${name}.` : report), change };
    },
  };
}

function isSecret({ secrets }: ToolContext, { path }: Located): boolean {
  return isSecretFile(path) || secrets.isFile(path);
}

function load({ path, name }: Located): Existing | undefined {
  const stats = ifPresent(() => statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) throw new ToolError(`${name} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  if (isReadOnly(stats)) throw new ToolError(`${name} is read-only. Ask the user before changing its permissions.`);
  if (stats.size > maxEditableBytes) {
    throw new ToolError(`${name} is over the ${formatBytes(maxEditableBytes)} limit for edits. Use a command.`);
  }
  const bytes = readFileSync(path);
  if (isBinary(bytes)) throw new ToolError(`${name} is a binary file, and only text can be edited.`);
  return { bytes, hash: sha256(bytes), otherLinks: stats.nlink - 1 };
}
