import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { cliPath, type Project } from '../support/belay.ts';
import { project } from '../support/project.ts';
import { scratch } from '../support/scratch.ts';
import { call, say } from '../support/stand-in/index.ts';

/** As a parent program starts it, with stdin left open. */
function withStdin({ workspace, env }: Project, ...args: string[]) {
  const child = spawn(process.execPath, [cliPath, ...args], { cwd: workspace, env });
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  // It may stop reading before all is written.
  child.stdin.on('error', () => {});
  const ended = once(child, 'close').then(([code]) => ({ code, stderr }));
  return { child, ended, pipe: (input: string | Buffer) => child.stdin.end(input) && ended };
}

describe('piped input', () => {
  test('is attached to the task, or is the task, and an empty one is none', async () => {
    const p = await project({ replies: () => say('Done.') });
    const slow = withStdin(p, '--stdin', 'Review this diff');
    expect(String(await once(slow.child.stderr, 'data'))).toContain('Waiting for piped input');
    expect((await slow.pipe('+added line\n')).code).toBe(0);
    expect(p.seen()).toMatch(/Review this diff[\s\S]*\+added line/);
    await withStdin(p, '--continue', 'And this').pipe('-removed line\n');
    expect(p.seen()).toContain('-removed line');
    await withStdin(p, '--continue').pipe(Buffer.from('\ufeffNow test it\r\n', 'utf16le'));
    await withStdin(p, '--continue', 'Empty').pipe('\n');
    await withStdin(p, '--continue', '--no-stdin', 'Unread').pipe('for the next command');
    expect(p.log('user').map(({ data }) => [data.text, data.attachments?.[0].name])).toEqual([
      ['Review this diff', 'stdin'],
      ['And this', 'stdin'],
      ['Now test it', undefined],
      ['Empty', undefined],
      ['Unread', undefined],
    ]);
  });

  test('that never comes does not hold up the task', async () => {
    const p = await project({ replies: [say('Done.')] });
    expect(await withStdin(p, 'Work').ended).toEqual({ code: 0, stderr: expect.stringContaining('Nothing came') });
  });

  test('that begins late joins the work, and the answer waits for its end', async () => {
    const p = await project({
      replies: async (_request, index) => {
        if (index > 0) return say('Reviewed.');
        await new Promise((written) => belay.child.stdin.write('+first\n', written));
        return say('I see no diff.');
      },
    });
    const belay = withStdin(p, '--json', 'Review this diff');
    let stdout = '';
    belay.child.stdout.on('data', (text) => (stdout += text));
    await vi.waitUntil(() => stdout.includes('"kind":"final"'), 40_000);
    expect((await belay.pipe('+second\n')).code).toBe(0);
    expect(JSON.parse(stdout.trim().split('\n').at(-1)).data.summary).toBe('Reviewed.');
    expect(p.seen()).toMatch(/\+first.*\+second/s);
  });

  test('that is too large or not text starts nothing', async () => {
    const p = await project();
    const refusal = (text: string) => ({ code: 2, stderr: expect.stringContaining(text) });
    expect(await withStdin(p, 'Read').pipe('x'.repeat(20_000_001))).toEqual(refusal('limit of 20 MB'));
    expect(await withStdin(p).pipe(Buffer.of(1, 0, 2, 0))).toEqual(refusal('neither text nor'));
    expect(existsSync(join(p.home, 'sessions'))).toBe(false);
  });

  // Only Linux tells how far a file has been read.
  test.runIf(process.platform === 'linux')('is left to a loop that reads a file', async () => {
    const p = await project({ files: { list: 'a\nb\n' }, replies: () => say('Done.') });
    const script = 'while read name; do "$@" "Fix $name"; done < list; "$@" Count < list';
    expect((await p.startUnder(['sh', '-c', script, 'sh']).ended).stdout).toBe('Done.\nDone.\nDone.');
    expect([0, 1, 2].map((index) => p.seen(index).includes('stdin'))).toEqual([false, false, true]);
  });
});

test("--continue takes this folder's latest session, any unambiguous start of an id will do, and the list has dates", async () => {
  const p = await project({ replies: [say('One.'), say('Two.'), say('Elsewhere.'), say('One again.')] });
  expect((await p.run('--continue')).result).toMatchObject({ error: 'NotFound' });
  const ids: string[] = [];
  for (const args of [['First'], ['Second'], ['--workspace', scratch(), 'Third']]) {
    ids.push((await p.run(...args)).result.session_id);
  }
  expect((await p.run('--session', ids[0].slice(0, 8), 'More')).result.session_id).toBe(ids[0]);
  expect((await p.run('--continue')).result).toMatchObject({
    summary: 'One again.',
    usage: { prompts: 0, cost_usd: 0 },
  });
  const lines = (await p.start('--list').ended).stdout.split('\n');
  expect(lines.map((line) => /^(\w+) +resting +\d{4}-\d\d-\d\d \d\d:\d\d /.exec(line)?.[1])).toEqual([
    ids[1],
    ids[0],
    ids[2],
  ]);

  cpSync(p.sessionDir(ids[0]), p.sessionDir(ids[0].slice(0, 8).padEnd(32, '0')), { recursive: true });
  expect((await p.run('--session', ids[0].slice(0, 8))).result.summary).toContain('2 sessions begin with');
});

test('--unattended refuses what would ask and goes on, and the result says what that used', async () => {
  const mkdir = call('bash', { command: 'mkdir made' });
  const p = await project({ replies: [mkdir, mkdir, call('question', { text: 'May I?' }), say('Left undone.')] });
  expect((await p.run('Work')).result.status).toBe('needs_input');
  const { code, result } = await p.resume('--unattended');
  expect([code, result.summary, readdirSync(p.workspace)]).toEqual([0, 'Left undone.', []]);
  expect(p.log('call_skipped').map(({ data }) => data.text)).toEqual(
    Array(3).fill(expect.stringContaining('unattended')),
  );
  const used = p.log('usage').slice(1);
  const sum = (of) => used.reduce((total, { data }) => total + of(data), 0);
  expect(result.usage).toEqual({
    prompts: 3,
    input_tokens: sum(({ tokens }) => tokens.input),
    cached_tokens: sum(({ tokens }) => tokens.cached),
    output_tokens: sum(({ tokens }) => tokens.output),
    cost_usd: sum(({ cost_usd }) => cost_usd),
    complete: true,
  });
});

test('--max-steps and --max-usd pause the request, and hold for one command', async () => {
  const p = await project({
    replies: (_request, index) => (index < 5 ? call('write', { path: `${index}.txt`, file_text: 'x' }) : say('Done.')),
  });
  expect((await p.run('--max-steps', '2', 'Work')).result.summary).toContain('limit of 2 steps');
  expect((await p.resume('--max-usd', '0.000001')).result.summary).toContain('limit of $0.000001');
  expect(p.standIn.requests).toHaveLength(3);
  expect((await p.resume()).result.summary).toBe('Done.');
  for (const option of ['--max-steps=1.5', '--max-usd=0', '--max-usd=']) {
    expect((await p.resume(option)).result.summary).toContain('above 0');
  }
});

test('the result is the last line, although a job prints until it is ended', async () => {
  const command = `node -e "setInterval(() => console.log('more'), 1)"`;
  const { run } = await project({ replies: [call('bash', { command, background: true, timeout: 1 }), say('Done.')] });
  const { events } = await run('--mode', 'full', 'Start it');
  expect(events.at(-1)).toMatchObject({ kind: 'result', data: { status: 'completed' } });
});
