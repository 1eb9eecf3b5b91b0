import assert from 'node:assert/strict';
import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Project, startProject } from '../support/belay.ts';
import { seededRandom } from '../support/random.ts';
import { makeUsedProject, roughCalls } from '../support/rough-turn.ts';
import { say } from '../support/stand-in/index.ts';
import { treeOf } from '../support/tree.ts';
import { processesEnd } from './crash-test.ts';

/**
 * Kills the real command in the middle of a turn of shell work, and then again in the middle of undoing it. One more
 * undo must give back every byte, mode and link. Linux only.
 */
export async function crashAndUndo({ rounds, seed, onRound = (_done: number) => {} }) {
  const random = seededRandom(seed);
  const report = { rounds: 0, killedInCall: 0, killedInUndo: 0, changedNothing: 0 };
  for (; report.rounds < rounds; onRound(++report.rounds)) {
    const withGit = report.rounds % 2 === 0;
    const project = await startProject({ replies: [...roughCalls(withGit), say('Done.')] });
    try {
      makeUsedProject(project.workspace, withGit);
      const original = treeOf(project.workspace);
      const running = project.start('--json', '--mode', 'full', 'Tidy up');
      await running.printedLines(
        random.int(1, 7),
        random.pick(['"tool_started"', '"tool_started"', '"model_started"']),
      );
      await sleep(random.pick([0, 2, 5, 10, 20, 40]));
      running.child.kill('SIGKILL');
      await running.ended;
      await processesEnd(project.home);
      if (project.log('tool_started').length > project.log('tool_finished').length) report.killedInCall++;
      // The undo must work with and without a review before it.
      if (random.int(0, 1) && project.log('tool_started').length > project.log('tool_finished').length) {
        assert.equal((await project.resume()).result.error, 'NeedsReview');
      }

      await undoAndKill(project, random.pick([0, 1, 3, 10, 30]));
      if (project.log('undo').length === 0) report.changedNothing++;
      else if (project.log('undo_finished').length === 0) report.killedInUndo++;
      const { result } = await project.resume('--undo');
      assert.ok(result.status === 'completed' || result.error === 'NotFound', result.summary);
      assert.deepEqual(treeOf(project.workspace), original, `Round ${report.rounds}`);
    } finally {
      await project.close();
    }
  }
  return report;
}

/** The kill comes `thenMs` after the undo is on record. */
async function undoAndKill(project: Project, thenMs: number) {
  const logged = Promise.withResolvers<void>();
  const watcher = watch(project.sessionDir(), (_, name) => {
    if (name === 'events.jsonl' && project.log('undo').length > 0) logged.resolve();
  });
  const undoing = project.start('--session', project.sessionId(), '--undo');
  await Promise.race([logged.promise.then(() => sleep(thenMs)), undoing.ended]);
  undoing.child.kill('SIGKILL');
  await undoing.ended;
  watcher.close();
}
