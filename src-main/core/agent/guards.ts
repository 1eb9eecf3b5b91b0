import { filesModified } from '../workspace/workspace-files.ts';
import type { Ending, Run } from './run.ts';

/** Warns a model that goes round in circles, and returns a pause when that was not enough. */
export async function guardLoop({ session, progress: { loop } }: Run): Promise<Ending | undefined> {
  const found = loop.find();
  if (!found) return undefined;
  // A command can print the same each time and still get work done. Edits in a cycle only undo each other.
  if (!found.sawFileChange) {
    const modified = await filesModified(session.state.workspace, [{ from: found.since, to: Date.now() / 1000 }]);
    if (modified.files.length > 0) return undefined;
  }
  if (loop.nudged) {
    const text = `Paused: the agent keeps repeating ${found.what} with the same results, even after a warning. Give it a hint, or continue.`;
    return { text, pause: { reason: 'loop' } };
  }
  const text = `[You are repeating ${found.what} with the same results. Try something different, or tell the user what blocks you.]`;
  session.append('notice', { topic: 'loop', text });
  return undefined;
}
