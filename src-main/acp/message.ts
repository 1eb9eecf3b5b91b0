import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AvailableCommand, ContentBlock } from '@agentclientprotocol/sdk';
import type { NewAttachment } from '#shared/api/sessions.ts';
import { maxAttachments } from '#shared/attachments.ts';
import { BelayError } from '#shared/errors.ts';
import { clip, firstOfEachName } from '#shared/format.ts';
import { skillRequest } from '#shared/skill-request.ts';
import type { Place } from './place.ts';

const onConflict = { hint: '--force, --skip or --take-back NUMBER' };
const ownCommands = [
  { name: 'continue', description: 'Go on after a stop, a pause or an error' },
  { name: 'compact', description: 'Make the context smaller. The whole log is kept.' },
  { name: 'undo', description: "Reverse the last turn's file changes", input: onConflict },
  { name: 'redo', description: 'Reverse the last undo', input: onConflict },
] as const;

export type Message =
  | { command?: undefined; text: string; attachments: NewAttachment[] }
  | { command: (typeof ownCommands)[number]['name']; given: string };

/** Of two with one name, the first is meant. */
export async function availableCommands(
  { api, id, workspace }: Place,
  startServers: boolean,
): Promise<AvailableCommand[]> {
  const [prompts, skills] = await Promise.all([
    api.call('commands.list', { workspace, id, startServers }),
    api.call('skills.list', { workspace }),
  ]);
  const all: AvailableCommand[] = [
    ...ownCommands,
    ...prompts.map(({ name, description, argumentHint: hint }) => ({ name, description, input: { hint } })),
    ...skills.map(({ name, description }) => ({ name, description, input: { hint: 'what to do' } })),
  ];
  return firstOfEachName(all);
}

export async function readPrompt({ api, workspace, folder }: Place, blocks: ContentBlock[]): Promise<Message> {
  const attachments: NewAttachment[] = [];
  let text = '';
  for (const [index, block] of blocks.entries()) {
    const { words = '', attachment } = readBlock(block, folder);
    if (attachment) attachments.push(attachment);
    // An editor cuts a sentence into blocks around each mention.
    const isApart = !text || !words || /\s$/.test(text) || /^\s/.test(words);
    text += (isApart ? '' : block.type === 'text' && blocks[index - 1]?.type === 'text' ? '\n' : ' ') + words;
  }
  if (attachments.length > maxAttachments) {
    throw new BelayError(
      'BadRequest',
      `A message can have ${maxAttachments} attachments, and this has ${attachments.length}.`,
    );
  }

  // As in "/review src/a.ts"
  const [, name, rest = ''] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? [];
  if (!name) return { text, attachments };
  const own = ownCommands.find((command) => command.name === name);
  if (own && ((rest && !('input' in own)) || attachments.length > 0))
    throw new BelayError('BadRequest', `/${name} takes nothing after it.`);
  if (own) return { command: own.name, given: rest };
  const has = async (list: 'commands.list' | 'skills.list'): Promise<boolean> =>
    (await api.call(list, { workspace })).some((each) => each.name === name);
  const isSkill = (await has('skills.list')) && !(await has('commands.list'));
  return { text: isSkill ? skillRequest(name, rest) : text, attachments };
}

function readBlock(block: ContentBlock, folder: string): { words?: string; attachment?: NewAttachment } {
  switch (block.type) {
    case 'text':
      return { words: block.text };
    case 'image':
      return { attachment: { name: 'Image', data: Buffer.from(block.data, 'base64') } };
    case 'resource': {
      // Its text may be a selection or not yet saved, so it is sent as the editor gave it.
      const { resource } = block;
      const file = fileAt(resource.uri, folder);
      const name = clip(file ? `${file.path}${file.lines}` : resource.uri, 400);
      const data = 'text' in resource ? Buffer.from(resource.text) : Buffer.from(resource.blob, 'base64');
      return { words: name, attachment: { name, data } };
    }
    case 'resource_link': {
      // A mention is read by an ordinary call, so the approval rules hold for it.
      const file = fileAt(block.uri, folder);
      return { words: file ? `@"${file.path}"${file.lines}` : `${block.name} (${block.uri})` };
    }
    case 'audio':
      throw new BelayError('BadRequest', 'Belay cannot take audio. Send text, files or images.');
  }
}

/** `file:///shop/src/a.ts#L3:9` is `src/a.ts` and `#L3:9` in the folder `/shop`. */
function fileAt(uri: string, folder: string): { path: string; lines: string } | undefined {
  const url = URL.parse(uri);
  if (url?.protocol !== 'file:' || (url.host && process.platform !== 'win32')) return undefined;
  const full = fileURLToPath(url);
  const inside = relative(folder, full) || '.';
  const isOutside = inside.split(sep)[0] === '..' || isAbsolute(inside);
  return { path: isOutside ? full : inside.replaceAll(sep, '/'), lines: url.hash };
}
