import { expect, onTestFinished, vi } from 'vitest';
import { openCore } from '#core/api/index.ts';
import type { Push } from '#shared/api/table.ts';
import { type ProjectOptions, startProject } from './belay.ts';

/** A project, and a front end that goes through the core's one door. */
export async function frontEnd(options: ProjectOptions) {
  const p = await startProject(options);
  const core = openCore({ home: p.home, env: p.env });
  onTestFinished(async () => {
    await core.close();
    await p.close();
  });
  const pushes: Push[] = [];
  const api = core.connect((push) => pushes.push(push));
  const begin = async (text: string, more = {}) =>
    (await api.call('session.start', { workspace: p.workspace, mode: 'full', text, ...more })).id;
  const outcome = (id: string) => api.call('session.untilNeeded', { id });
  const asked = (count: number) => vi.waitFor(() => expect(p.standIn.requests).toHaveLength(count), 20_000);
  return { ...p, core, api, pushes, begin, outcome, asked };
}
