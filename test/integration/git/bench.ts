import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openCore } from '#core/api/index.ts';
import { type ProjectOptions, startProject } from '../../support/belay.ts';
import { initRepository, noTraces, traces } from '../../support/git.ts';
import { say } from '../../support/stand-in/index.ts';

export const lines = (...changed: [number, string][]) =>
  Array.from({ length: 12 }, (_, at) => `${new Map(changed).get(at + 1) ?? `line ${at + 1}`}\n`).join('');

/** A repository, and a front end on a core that works in it. */
export async function repository(options: ProjectOptions = {}) {
  const replies = options.replies ?? Array.from({ length: 5 }, () => say('Done.'));
  const p = await startProject({ files: { 'a.txt': lines(), 'b.txt': 'b\n' }, ...options, replies });
  initRepository(p.workspace);
  const core = openCore({ home: p.home, env: p.env });
  onTestFinished(async () => {
    await core.close();
    await p.close();
  });
  const api = core.connect(() => undefined);

  /** Runs a new session's first request. */
  async function session(text = 'Fix the cart', more = {}) {
    const { id } = await api.call('session.start', { workspace: p.workspace, text, ...more });
    const outcome = await api.call('session.untilNeeded', { id });
    const { state } = await api.call('session.open', { id });
    return { id, outcome, root: state.workspace, branch: state.worktree?.branch };
  }

  return {
    ...p,
    api,
    session,
    worktree: (text?: string, more = {}) => session(text, { worktree: true, ...more }),
    async end(id: string, ending: 'merge' | 'bring_back' | 'discard') {
      const { fingerprint } = await api.call('worktree.work', { id });
      return api.call('worktree.end', { id, ending, fingerprint });
    },
    expectNothingLeft(folder = p.workspace) {
      expect(traces(folder)).toEqual(noTraces);
      expect(readdirSync(join(p.home, 'worktrees'))).toEqual([]);
    },
  };
}
