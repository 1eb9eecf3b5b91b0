import { BelayError } from '#shared/errors.ts';
import { firstOfEachName, oneLine } from '#shared/format.ts';
import { skillRequest } from '#shared/skill-request.ts';
import { builtInCommands, type Command } from './commands.ts';
import type { Conversation } from './conversation.ts';

const keys = [
  'Enter sends, also while the agent works, and Ctrl-C stops it.',
  'Alt-Enter adds a line, Up recalls a message, and Tab completes a command.',
  '@path gives the agent a file.',
];

/** Belay's own come first, and keep their names. The others are sent as messages, as the window sends them. */
export async function allCommands(
  { api, workspace, options }: Conversation,
  waitForServers = true,
): Promise<Command[]> {
  const [prompts, skills] = await Promise.all([
    api.call('commands.list', { workspace, startServers: waitForServers && !options['no-mcp'] }),
    api.call('skills.list', { workspace }),
  ]);
  const commands: Command[] = [
    ...ownCommands,
    ...prompts.map(
      (prompt): Command => ({ ...prompt, run: (conversation, _given, typed) => conversation.send(typed) }),
    ),
    ...skills.map(
      (skill): Command => ({
        ...skill,
        run: (conversation, given, typed) => conversation.send(skillRequest(skill.name, given), typed),
      }),
    ),
  ];
  return firstOfEachName(commands);
}

const ownCommands: Command[] = [
  {
    name: 'help',
    description: 'Show this list',
    async run(conversation): Promise<void> {
      const rows = (await allCommands(conversation)).map(
        ({ name, argumentHint = '', description }) =>
          `${`/${name} ${argumentHint}`.padEnd(24)} ${oneLine(description, 80)}`,
      );
      conversation.output.note([...rows, '', ...keys].join('\n'));
    },
  },
  ...builtInCommands,
];

/** Runs a line's command, or sends the line as a message. */
export async function takeLine(conversation: Conversation, line: string): Promise<void> {
  // `/mode ask` and `/prompts:review` are commands, and `/etc/hosts is wrong` is a message.
  const [, name, given = ''] = /^\/(?:prompts:)?([^\s/]*)(?:\s+(.*))?$/s.exec(line) ?? [];
  if (name === undefined) return conversation.send(line.trim());
  const isNamed = (command: Command): boolean => command.name === (name || 'help');
  // A server's prompt is named as in `/tracker:triage`, and only that is worth waiting for.
  const command = ownCommands.find(isNamed) ?? (await allCommands(conversation, name.includes(':'))).find(isNamed);
  if (!command) {
    if (given) conversation.keyboard.restore([line]);
    const remedy = '/help lists them. To send this as a message, begin it with a space.';
    throw new BelayError('BadRequest', `There is no command /${name}. ${remedy}`);
  }
  if (command.needsRest && conversation.isWorking) conversation.defer(line);
  else await command.run(conversation, given.trim(), line);
}
