import { listSome } from '#shared/session/describe-changes.ts';
import { FileHistory } from '../../changes/file-history.ts';
import { filesCommittedSince } from '../../git/uncommitted.ts';
import type { ToolResult } from '../../log/call.ts';
import type { CallObserver } from './planned.ts';

const namedFiles = 10;

/** A commit takes all that is staged, and `git add` a whole file. Git's own output names neither. */
export const usersWork: CallObserver = {
  async after({ session, context }, { call }, result): Promise<ToolResult> {
    const theirs = context.situation?.uncommitted ?? [];
    if (call.tool !== 'bash' || theirs.length === 0) return result;
    const id = result.continues ?? call.call_id;
    const move = FileHistory.of(session.folder).gaps.findLast(({ callId, head }) => callId === id && head)?.head;
    if (!move) return result;
    const files = await filesCommittedSince(session.state.workspace, /[0-9a-f]{12}$/.exec(move.before)?.[0]);
    const committed = theirs.filter((path) =>
      files.some((file) => (path.endsWith('/') ? file.startsWith(path) : file === path)),
    );
    if (committed.length === 0) return result;
    const remark = `[The commit includes files in which the user had uncommitted work: ${listSome(committed, namedFiles)}. Unless they asked for that, tell them.]`;
    return { ...result, text: `${result.text}\n${remark}`, users_committed: committed };
  },
};
