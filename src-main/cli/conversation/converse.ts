import type { CompleterResult } from 'node:readline';
import { type Connection, Queue } from '#core/api/index.ts';
import { BelayError, messageOf } from '#shared/errors.ts';
import { Keyboard } from '../keyboard/keyboard.ts';
import { namedSession, shortId } from '../list.ts';
import { askLiveQuestions } from '../live-questions.ts';
import type { Options } from '../options.ts';
import type { Output } from '../output.ts';
import { personalOffer } from '../personal.ts';
import { applyChanges, modelChoice } from '../session-setup.ts';
import { Conversation } from './conversation.ts';
import { allCommands, takeLine } from './lines.ts';

const modelSetUp = `Belay needs a model. Choose one in the app, which shares its settings, or name one with variables:
  LLM_PROVIDER=anthropic LLM_API_KEY=... belay
  LLM_BASE_URL=http://localhost:11434/v1 LLM_MODEL=NAME belay
Then belay doctor checks that it answers.`;

/** `belay` with no task, on a terminal. Returns the exit code. */
export async function converse(api: Connection, options: Options, output: Output): Promise<number> {
  const workspace = await api.call('folder.resolve', { path: options.workspace ?? '.' });
  const named = await namedSession(api, options);
  const greeting = named ? undefined : await greetingFor(api, options, workspace);

  let names: string[] = [];
  const completer = (line: string): CompleterResult => [names.filter((name) => line && name.startsWith(line)), line];
  const keyboard = new Keyboard(output, { history: await api.call('history.list', {}), completer });
  const remembering = new Queue();
  const conversation: Conversation = new Conversation(api, options, keyboard, (text) => {
    const id = conversation.id ?? conversation.nextId;
    remembering
      .run(() => api.call('history.add', { id, workspace, text }))
      .catch((error) => output.note(`The history could not be saved: ${messageOf(error)}`, 'dim'));
    return takeLine(conversation, text).finally(learnNames);
  });
  conversation.id = named?.id;

  function learnNames(): void {
    // A failure only costs the completion here, and /help reports it. readline prints these names as they are.
    void allCommands(conversation).then(
      (commands) => (names = commands.flatMap(({ name }) => (/\p{C}/u.test(name) ? [] : `/${name} `))),
      () => [],
    );
  }

  let exitCode = 0;
  process.on('SIGINT', () => keyboard.interrupt());
  for (const signal of ['SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      exitCode = 2;
      keyboard.end();
    });
  }
  const stopAsking = askLiveQuestions(api, keyboard);
  await keyboard.hold(() =>
    conversation.run(async () => {
      if (greeting) output.note(greeting, 'dim');
      if (named) await applyChanges(api, options, await conversation.claim());
      learnNames();
      if (named) await conversation.recap({ resume: !options.continue });
    }),
  );
  stopAsking();
  const { id } = conversation;
  await Promise.all([conversation.leave(), remembering.ended()]);
  if (id) output.note(`Session ${shortId(id)} is saved. belay --session ${shortId(id)} opens it again.`, 'dim');
  return exitCode;
}

/** Fails, with what to do, when no model can be used. */
async function greetingFor(api: Connection, options: Options, workspace: string): Promise<string> {
  const { generator } = await api.call('models.status', { choice: await modelChoice(api, options, undefined) });
  const { problem, endpoint } = generator;
  if (problem) throw new BelayError(problem.code, `${problem.message}\n\n${modelSetUp}`);
  const mode = options.mode ?? (await api.call('settings.get', {})).mode;
  const facts = [workspace, endpoint?.model, `${mode} mode`, options.plan && 'planning'].filter(Boolean).join(' · ');
  return [`Belay · ${facts}`, '/help lists the commands.', (await personalOffer(api)) ?? [], ''].flat().join('\n');
}
