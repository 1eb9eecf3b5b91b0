import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Project, startProject } from '../support/belay.ts';
import { seededRandom } from '../support/random.ts';
import { call, calls, say } from '../support/stand-in/index.ts';

const repliesPerSession = 30;
const killsPerSession = 10;
const processDeadlineMs = 3000;

/** Kills the real command at random moments of runs whose every effect can be counted, and checks what is left. Linux only. */
export async function crashRepeatedly({ kills, seed, sandboxed = false, onSession = (_kills: number) => {} }) {
  const random = seededRandom(seed);
  const report = { kills: 0, sessions: 0, effects: 0, interrupted: {} as Record<string, number> };
  while (report.kills < kills) {
    let [left, serial] = [repliesPerSession, 0];
    // The script never asks for the same effect twice, so a repeat can only be Belay's.
    const effect = () => {
      const name = `effect-${serial++}`;
      return random.pick([
        call('bash', { command: `echo ${name} >> count.txt` }),
        call('bash', { command: `(sleep 600 &); setsid sleep 600 & sleep 0.01; echo ${name} >> count.txt; seq 2000` }),
        call('edit', { path: 'edited.txt', old_str: 'END', new_str: `${name}\nEND` }),
        call('write', { path: `out/${name}`, file_text: `${name}\n${'.'.repeat(20_000)}` }),
      ]);
    };
    const project = await startProject({
      // In `full` mode the sandbox is not used.
      settings: { mode: sandboxed ? 'edit' : 'full' },
      env: { BELAY_SANDBOX: 'on' },
      files: { 'count.txt': '', 'edited.txt': 'END\n' },
      replies: () => (left-- > 0 ? calls(...Array.from({ length: random.int(1, 2) }, effect)) : say('Done.')),
    });
    try {
      for (let turn = 0; turn < killsPerSession && report.kills < kills; turn++) {
        left = repliesPerSession;
        const kind = await killOnce(project, random);
        report.interrupted[kind] = (report.interrupted[kind] ?? 0) + 1;
        report.kills++;
      }
      left = 2;
      const { result } = await project.run(...nextArguments(project));
      assert.equal(result.status, 'completed', result.summary);
      assert.deepEqual(
        project.standIn.requests.flatMap(({ rejected }) => rejected ?? []),
        [],
      );
      report.effects += checkEffects(project);
      report.sessions++;
      onSession(report.kills);
    } finally {
      await project.close();
    }
  }
  return report;
}

function nextArguments(project: Project) {
  const exists = existsSync(join(project.home, 'sessions')) && project.sessionId();
  if (!exists) return ['Count'];
  return ['--session', project.sessionId(), '--ack-interrupted', ...(project.log('user').length > 0 ? [] : ['Count'])];
}

/** Returns what the kill interrupted. */
async function killOnce(project: Project, random: ReturnType<typeof seededRandom>) {
  const running = project.start('--json', ...nextArguments(project));
  // Kills follow an event, so that none is wasted on Node's start-up. Half of them aim at the short time inside a call.
  const thenMs = random.pick([0, 0, 1, 2, 5]);
  await (random.int(0, 1)
    ? running.printedLines(random.int(1, 100))
    : running.printedLines(random.int(1, 12), '"tool_started"'));
  if (thenMs > 0) await sleep(thenMs);
  running.child.kill('SIGKILL');
  const { code, stdout, stderr } = await running.ended;
  assert.equal(code, null, `It ended before the kill: ${stderr}`);

  const shown = stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const log = project.log();
  for (const event of shown.filter(({ seq }) => seq !== null))
    assert.deepEqual(log[event.seq - 1], event, 'An event was lost');
  await processesEnd(project.home);
  checkEffects(project);
  return checkVerdict(project);
}

export async function processesEnd(home: string) {
  const isOurs = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`BELAY_HOME=${home}\0`);
    } catch {
      return false;
    }
  };
  const alive = () => readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isOurs(name));
  // They are not our children, so there is no event to wait on.
  for (const deadline = Date.now() + processDeadlineMs; alive().length > 0 && Date.now() < deadline; ) await sleep(20);
  assert.deepEqual(alive(), [], 'Processes outlived Belay');
}

function effectsOnDisk({ workspace, read }: Project) {
  const written = existsSync(join(workspace, 'out'))
    ? readdirSync(join(workspace, 'out')).filter((name) => /^effect-\d+$/.test(name))
    : [];
  for (const name of written) assert.equal(read(`out/${name}`).length, name.length + 20_001, 'A file was half written');
  return [...(`${read('count.txt')}${read('edited.txt')}`.match(/effect-\d+/g) ?? []), ...written];
}

function effectOf({ log }: Project) {
  const proposed = log('reply').flatMap(({ data }) => data.calls);
  const names = new Map(proposed.map((one) => [one.call_id, /effect-\d+/.exec(JSON.stringify(one.arguments))?.[0]]));
  return ({ data }) => names.get(data.call_id);
}

function checkEffects(project: Project) {
  const effects = effectsOnDisk(project);
  const nameOf = effectOf(project);
  const started = project.log('tool_started').map(nameOf);
  assert.equal(new Set(effects).size, effects.length, 'An effect was repeated');
  assert.equal(new Set(started).size, started.length, 'A call was started twice');
  assert.deepEqual(
    effects.filter((name) => !started.includes(name)),
    [],
    'An effect has no tool_started',
  );
  const finished = project
    .log('tool_finished')
    .filter(({ data }) => data.status === 'ok')
    .map(nameOf);
  assert.deepEqual(
    finished.filter((name) => !effects.includes(name)),
    [],
    'A finished call had no effect',
  );
  return effects.length;
}

async function checkVerdict(project: Project) {
  const last = project.log().findLast(({ kind }) => ['tool_started', 'tool_finished', 'tool_uncertain'].includes(kind));
  if (last?.kind !== 'tool_started') return 'no call';
  const { result } = await project.resume();
  assert.equal(result.error, 'NeedsReview', result.summary);
  const happened = effectsOnDisk(project).includes(effectOf(project)(last));
  if (last.data.tool === 'bash') {
    if (result.summary.includes('ran to its end')) assert.ok(happened, `It had not ended: ${result.summary}`);
    return `command, ${/with (exit code \d+)/.exec(result.summary)?.[1] ?? 'no exit code'}`;
  }
  assert.match(result.summary, happened ? /The change was applied/ : /The change was not applied/);
  return happened ? 'file, applied' : 'file, not applied';
}
