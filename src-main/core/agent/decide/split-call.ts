import { isAbsolute } from 'node:path';
import type { ProposedCall } from '#shared/events/index.ts';
import { isObject } from '../../platform/json.ts';
import { callsForPatch, patchIn } from '../../tools/patches.ts';
import type { Run } from '../run.ts';

export type Piece = Pick<ProposedCall, 'tool' | 'arguments' | 'after' | 'patched'>;

/**
 * Some calls cannot run as they are, and have one meaning as several: a list of edits, a patch, or a line that has both
 * a script and a commit. Any other is returned as it is. `earlier` are the calls before it in its reply.
 */
export async function splitCall(run: Run, call: Piece, earlier: Piece[]): Promise<Piece[]> {
  const { edits, ...shared } = call.arguments;
  const [only, ...others] = Object.values(call.arguments);
  if (call.tool === 'edit' && Array.isArray(edits) && edits.length > 0 && edits.every(isObject)) {
    return chained(
      edits.map((edit) =>
        run.toolbox.correct({ tool: 'edit', arguments: { ...shared, edits: [edit] } }, run.session.state),
      ),
    );
  }
  if (call.tool === 'apply_patch' && typeof only === 'string' && others.length === 0) {
    return chained(callsForPatch(only) ?? [call]);
  }
  const { command, timeout: _, ...options } = call.arguments;
  if (call.tool !== 'bash' || typeof command !== 'string' || Object.values(options).some(Boolean)) return [call];
  return splitPatch(run, call, command, earlier) ?? (await splitGit(run, call, command)) ?? [call];
}

function chained(calls: Piece[]): Piece[] {
  return calls.map((call, index) => (index === 0 ? call : { ...call, after: '&&' }));
}

function splitPatch(run: Run, call: Piece, command: string, earlier: Piece[]): Piece[] | undefined {
  const { cd, folder, patch, rest = '' } = patchIn(command);
  const calls = patch && (isAbsolute(folder ?? '') || isInRoot(run, earlier)) && callsForPatch(patch, folder);
  if (!calls) return undefined;
  const last = { ...call, arguments: { ...call.arguments, command: (cd ? `${cd}\n` : '') + rest.trim() } };
  return chained(rest.trim() ? [...calls, last] : calls);
}

/** Whether the shell is sure to be in the workspace's root once the earlier calls have run. */
function isInRoot({ session: { state }, progress }: Run, earlier: Piece[]): boolean {
  const cwd = progress.shellCwd ?? state.workspace;
  return cwd === state.workspace && !mayMoveShell(earlier);
}

export function mayMoveShell(calls: Piece[]): boolean {
  return calls.some((call) => /\b(cd|pushd|popd)\b/.test(`${call.arguments.command}`));
}

/** The sandbox opens `.git` to a whole command, so `npm test && git commit` has to be two. */
async function splitGit(run: Run, call: Piece, command: string): Promise<Piece[] | undefined> {
  const policy = run.policy();
  if (policy.mode !== 'edit' || !command.includes('git') || !(await run.sandbox.isOn())) return undefined;
  const { whyGitMustRunAlone } = await import('../../policy/commands/confined.ts');
  const fits = async (text: string): Promise<boolean> => !(await whyGitMustRunAlone(text, policy));
  if ((await fits(command)) || (await run.sandbox.forPolicy())?.uncovered) return undefined;
  const { splitLine } = await import('../../policy/commands/split-line.ts');
  return (await splitLine(command, fits))?.map((piece, index) => ({
    tool: call.tool,
    arguments: { ...call.arguments, command: piece.command },
    ...(index > 0 && { after: piece.after }),
  }));
}
