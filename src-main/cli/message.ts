import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { decodeText } from '#core/api/index.ts';
import type { NewAttachment } from '#shared/api/sessions.ts';
import { assertAttachmentFits } from '#shared/attachments.ts';
import { BelayError } from '#shared/errors.ts';
import { formatBytes } from '#shared/format.ts';
import type { Options } from './options.ts';
import type { Output } from './output.ts';

export interface Message {
  text: string;
  attachments: NewAttachment[];
}

/** What a command line has to say to the agent, if anything. Piped input is attached to the task, or is the task. */
export function readMessage(options: Options, piped: Buffer | undefined, output: Output): Message | undefined {
  return withPipedInput(options.task, (options.attach ?? []).map(readAttachment), piped, output);
}

/** Piped input that came after the task had been sent. */
export function lateMessage({ task }: Options, piped: Buffer | undefined, output: Output): Message | undefined {
  return piped && withPipedInput(task && 'Here is the piped input for that task.', [], piped, output);
}

function withPipedInput(
  task: string,
  attachments: NewAttachment[],
  piped: Buffer | undefined,
  output: Output,
): Message | undefined {
  let text = task;
  const pipedText = piped && !text ? decodeText(piped) : undefined;
  // An image is no task.
  if (pipedText && !pipedText.includes('\0')) text = pipedText.trim();
  else if (piped) {
    attachments.push({ name: 'stdin', data: new Uint8Array(piped) });
    output.note(`Attached ${formatBytes(piped.length)} of piped input.`);
  }
  return text || attachments.length > 0 ? { text, attachments } : undefined;
}

/** The message with each of these pastes in it as an attachment. */
export function withPastesAttached(typed: string, pastes: string[]): Message {
  const message: Message = { text: typed, attachments: [] };
  for (const paste of pastes.map((each) => each.trim())) {
    if (!message.text.includes(paste)) continue;
    const name = `Pasted text ${message.attachments.length + 1}`;
    message.text = message.text.replaceAll(paste, `[${name}]`);
    message.attachments.push({ name, data: Buffer.from(paste) });
  }
  return message;
}

function readAttachment(path: string): NewAttachment {
  const entry = statSync(path, { throwIfNoEntry: false });
  if (!entry) throw new BelayError('NotFound', `There is no file at ${path} to attach.`);
  if (entry.isDirectory()) throw new BelayError('BadRequest', `${path} is a folder, and a file is needed.`);
  // Before it is read, so that a log of gigabytes is refused at once.
  assertAttachmentFits(basename(path), 'text/plain', entry.size);
  return { name: basename(path), data: readFileSync(path) };
}
