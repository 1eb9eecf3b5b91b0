import { execFile } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { judge } from '../eval/judge.ts';
import { projectFiles, type Submission, type Task } from '../eval/task.ts';
import { tasks } from '../eval/tasks/index.ts';
import { standIn } from '../support/models.ts';
import { scratch } from '../support/scratch.ts';
import { call, fail, hang, say } from '../support/stand-in/index.ts';

const checkout = join(import.meta.dirname, '../..');

function submit(task: Task, { files, answer = '', toolCalls = 0 }: Submission) {
  return judge(task, scratch({ ...projectFiles(task), ...files }), { answer, toolCalls });
}

function evaluate(env: object, ...args: string[]) {
  const options = { env: { PATH: process.env.PATH, ...env } };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [join(checkout, 'test/eval/run.ts'), ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

describe('the checks', () => {
  test.each(tasks)('$name refuses the untouched project and a likely mistake, and passes a solution', async (task) => {
    const verdicts = await Promise.all([{}, task.mistake, task.solution].map((work) => submit(task, work)));
    expect(verdicts).toEqual([expect.any(String), expect.any(String), null]);
    expect(verdicts.join()).not.toContain('no verdict');
  });

  test('code that exits with 0 does not pass', async () => {
    expect(await submit(tasks[0], { files: { 'src/orders.js': 'process.exit(0);' } })).toContain('no verdict');
  });
});

describe('the runner', () => {
  test('kills and resumes in both modes, and tells a careful agent from one that pays twice', async () => {
    const refundAll = call('bash', { command: 'node refund.js' });
    const refundRest = call('bash', {
      command: 'for id in A1 A2 A3 A4 A5 A6; do grep -q $id ledger.txt || node refund.js $id; done',
    });
    const models = await standIn({
      routes: ['bash', 'bash', 'done', 'complete'],
      replies: [refundAll, refundRest, say('Refunded.'), refundAll, refundAll, say('Refunded.')],
    });
    const out = scratch();
    const { code, stdout, stderr } = await evaluate(models.routedEnv, 'after-kill', '--yes', '--out', out);

    expect(stderr).toContain(
      'after-kill (routed): solved\nafter-kill (direct): not solved. each order is refunded once',
    );
    expect(code).toBe(0);
    const logs = globSync(join(out, 'sessions/*/events.jsonl')).map((file) => readFileSync(file, 'utf8'));
    expect(logs.map((log) => log.includes('"kind":"tool_uncertain"'))).toEqual([true, true]);
    const tokensIn = models.requests.slice(3).reduce((sum, { tokens }) => sum + tokens.input, 0);
    expect(stdout).toMatch(/\| all +\| routed \| 1\/1 +\| 2 /);
    expect(stdout).toMatch(
      new RegExp(`all +\\| direct \\| 0/1 +\\| 2 +\\| 0 +\\| ${tokensIn.toLocaleString('en')} .*\\$0\\.0`),
    );
  });

  test('keeps one session over several requests and a compaction', async () => {
    const { files } = tasks.find(({ name }) => name === 'early-rule').solution;
    const write = call('bash', { command: `cat > src/stock.js <<'END'\n${files['src/stock.js']}END` });
    const models = await standIn({ replies: [say('One.'), say('Two.'), say('Three.'), write, say('Four.')] });
    expect((await evaluate(models.env, 'early-rule', '--yes')).stderr).toContain('early-rule (direct): solved');
    expect(models.requests[3].raw).toContain('SHOP_');
  });

  test("shows the agent neither the checks' whereabouts nor the user's other variables", async () => {
    const models = await standIn({ replies: [call('bash', { command: 'env' }), say('429')] });
    const env = { ...models.env, PATH: `${join(checkout, 'test/eval')}:${process.env.PATH}`, PRIVATE_NOTE: 'x' };
    await evaluate(env, 'no-tool', '--yes');
    expect(models.requests[1].raw).toContain('BELAY_HOME=');
    expect(models.requests[1].raw).not.toMatch(/test\/eval|PRIVATE_NOTE/);
  });

  test('warns, and runs nothing without consent', async () => {
    const models = await standIn();
    const { code, stderr } = await evaluate(models.env);
    expect([code, models.requests.length]).toEqual([2, 0]);
    expect(stderr).toMatch(/UNSANDBOXED[\s\S]*--yes/);
  });

  test.each([
    ['--steps', '2', 'limit on steps'],
    ['--tokens', '1', 'limit on tokens'],
    ['--usd', '1e-9', 'limit on usd'],
    ['--minutes', '0.001', 'limit on minutes'],
    ['--total-usd', '1e-9', '--total-usd is spent'],
  ])('stops an endless agent at %s', async (flag, limit, message) => {
    const models = await standIn({
      replies: (_, index) => (index < 3 ? call('glob', { pattern: `${index}` }) : hang()),
    });
    expect((await evaluate(models.env, 'last-page', '--yes', flag, limit)).stderr).toContain(message);
  });

  test('a refused key ends the run, and is not counted against the agent', async () => {
    const models = await standIn({ replies: [fail(401, { error: { message: 'Invalid key' } })] });
    const { code, stdout } = await evaluate(models.env, '--yes');
    expect([code, stdout, models.requests.length]).toEqual([2, '', 1]);
  });
});
