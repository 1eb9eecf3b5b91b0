import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** True under `xvfb-run`, which keeps its cookie in a file such as /tmp/xvfb-run.a1B2c3/Xauthority. */
export const screenIsVirtual = process.env.XAUTHORITY?.includes('xvfb-run') ?? false;

/**
 * Gives this process's windows a virtual screen to themselves, and with it their own keyboard focus and clipboard.
 * The screen lasts until the returned function is called or the process ends.
 */
export async function startScreen(workerIndex: number) {
  const options = [
    // Workers start together, so each looks for a free number in a range of its own.
    `--server-num=${200 + workerIndex * 50}`,
    '--auto-servernum',
    // Otherwise the server starts afresh whenever an app quits, and turns away one that connects just then.
    '--server-args=-screen 0 1920x1200x24 -noreset',
  ];
  const holder = spawn('xvfb-run', [...options, 'sh', '-c', 'echo "$DISPLAY $XAUTHORITY"; cat'], {
    env: { ...process.env, XAUTHORITY: undefined },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const ended = once(holder, 'exit');
  for await (const line of createInterface({ input: holder.stdout })) {
    const [, DISPLAY, XAUTHORITY] = /^(:\d+) (.+)$/.exec(line) ?? [];
    if (!DISPLAY) continue;
    Object.assign(process.env, { DISPLAY, XAUTHORITY });
    return async () => {
      holder.stdin.end();
      await ended;
    };
  }
  throw new Error('xvfb-run could not start a virtual screen.');
}
