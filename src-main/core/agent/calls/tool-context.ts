import type { ProposedCall } from '#shared/events/index.ts';
import { recentWords } from '#shared/session/intent.ts';
import { filesInView } from '../../context/entries.ts';
import type { ToolContext } from '../../tools/tool.ts';
import type { Run } from '../run.ts';

const maxResultBytes = 120_000;

export function toolContext({ session, context, progress, sandbox, signal }: Run, call: ProposedCall): ToolContext {
  return {
    callId: call.call_id,
    workspace: session.state.workspace,
    folder: session.folder,
    secrets: session.secrets,
    signal,
    resultBytes: Math.floor(Math.min(maxResultBytes, context.budget.model * 0.4)),
    seenFiles: progress.seenFiles,
    patched: call.patched,
    asked: recentWords(session.state),
    inOwnTmp: (path) => sandbox.inOwnTmp(path),
    seqInView: (path, hash) => {
      const file = filesInView(context.transcript.entries).get(path);
      return file?.hash === hash ? file.seq : undefined;
    },
    showOutput: (output) => session.show('tool_output', output),
  };
}
