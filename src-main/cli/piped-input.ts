import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import { readText } from '#core/api/index.ts';
import { maxTextBytes } from '#shared/attachments.ts';
import { BelayError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import type { Output } from './output.ts';

const sayWaitingAfterMs = 300;

/**
 * All of stdin, when that is a pipe or a file with something in it. A parent program may leave it open and never write,
 * so unless the input is `expected`, it has only so long to begin.
 */
export async function readPipedInput(output: Output, expected: boolean): Promise<Buffer | undefined> {
  if (!expected && isatty(0)) return undefined;
  const stats = fstatSync(0);
  if (!expected && (stats.isCharacterDevice() || stats.isDirectory())) return undefined;
  if (!expected && stats.isFile() && isPartlyRead()) {
    output.note('stdin is a file that another program is reading, so it is left alone. Use --stdin to read the rest.');
    return undefined;
  }
  const { stdin } = process;
  // A shell's pipeline that someone is watching. Node gives its children sockets, and never a FIFO.
  const isWatched = stats.isFIFO() && process.stderr.isTTY;
  const seconds = stats.isSocket() ? 3 : 10;
  const silence = new Error(
    `Nothing came on stdin in ${seconds} s, so it is not read. Use --stdin to wait for it, or --no-stdin to skip this.`,
  );
  const givingUp = expected || isWatched ? undefined : setTimeout(() => stdin.destroy(silence), seconds * 1000);
  const saying = setTimeout(() => output.note('Waiting for piped input to end…'), sayWaitingAfterMs);

  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of stdin as AsyncIterable<Buffer>) {
      clearTimeout(givingUp);
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= maxTextBytes) continue;
      const remedy = 'Save it to a file, and name that in the task.';
      throw new BelayError(
        'BadRequest',
        `The piped input is over the limit of ${formatBytes(maxTextBytes)}. ${remedy}`,
      );
    }
  } catch (error) {
    if (error !== silence) throw error;
    output.note(silence.message);
  } finally {
    clearTimeout(givingUp);
    clearTimeout(saying);
  }
  const input = Buffer.concat(chunks);
  return input.toString().trim() ? input : undefined;
}

/** As in `while read name; do belay "Fix $name"; done < list`. Only Linux tells where a file's reader stands. */
function isPartlyRead(): boolean {
  return process.platform === 'linux' && /^pos:\s+[1-9]/.test(readText('/proc/self/fdinfo/0') ?? '');
}
