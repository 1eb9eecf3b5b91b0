import { undoCommand } from '#shared/api/undo-latest.ts';
import { BelayError } from '#shared/errors.ts';
import { count, formatBytes, oneLine } from '#shared/format.ts';
import { efforts } from '#shared/model-settings.ts';
import { exactCacheHits, exactTokens, formatCost, tallyUsage } from '#shared/session/usage.ts';
import { modeSchema } from '#shared/settings.ts';
import { describeSession, sessionsIn, shortId } from '../list.ts';
import { modelChoice } from '../session-setup.ts';
import type { Conversation } from './conversation.ts';

export interface Command {
  name: string;
  argumentHint?: string;
  description: string;
  /** It has to wait until the agent has stopped working. */
  needsRest?: boolean;
  /** `given` is what follows the name, and `typed` the whole line. */
  run(conversation: Conversation, given: string, typed: string): Promise<void> | void;
}

const listedSessions = 10;
const listedModels = 20;

export const builtInCommands: Command[] = [
  {
    name: 'mode',
    argumentHint: '[MODE]',
    description: `Show or set the mode: ${modeSchema.options.join(', ')}`,
    run: mode,
  },
  { name: 'model', argumentHint: '[NAME] [EFFORT]', description: 'Show or set the model and its effort', run: model },
  { name: 'plan', argumentHint: '[TASK]', description: 'Switch planning on or off, or plan this task', run: plan },
  { name: 'diff', description: "Show the session's changes", run: diff },
  {
    name: 'undo',
    argumentHint: '[OPTION]',
    description: "Reverse the last turn's file changes",
    needsRest: true,
    run: (conversation, given) => undo(conversation, 'undo', given),
  },
  {
    name: 'redo',
    argumentHint: '[OPTION]',
    description: 'Reverse the last undo',
    needsRest: true,
    run: (conversation, given) => undo(conversation, 'redo', given),
  },
  {
    name: 'retry',
    description: 'Go on after an error, a pause or Ctrl-C',
    needsRest: true,
    run: (conversation, choice) => conversation.retry(choice || undefined),
  },
  {
    name: 'compact',
    description: 'Compact the context',
    needsRest: true,
    run: async (conversation) => conversation.api.call('session.compact', { id: (await conversation.claim()).id }),
  },
  { name: 'usage', description: 'Show tokens, cost and the size of the context', run: usage },
  { name: 'jobs', argumentHint: '[stop JOB]', description: 'List background jobs, or stop one', run: jobs },
  { name: 'new', description: 'Start another session', needsRest: true, run: startAnother },
  {
    name: 'resume',
    argumentHint: '[ID]',
    description: "List this folder's sessions, or open one",
    needsRest: true,
    run: resume,
  },
  { name: 'exit', description: 'Leave, as Ctrl-D does', run: ({ keyboard }) => keyboard.end() },
];

const bad = (message: string): BelayError => new BelayError('BadRequest', message);

async function mode(conversation: Conversation, given: string): Promise<void> {
  const { api, id, options, output } = conversation;
  const wanted = modeSchema.safeParse(given).data;
  if (given && !wanted) throw bad(`The modes are ${modeSchema.options.join(', ')}.`);
  if (wanted && id) await api.call('session.setMode', { id, mode: wanted });
  options.mode = wanted ?? options.mode;
  const own = id ? (await conversation.claim()).mode : options.mode;
  output.note(`Mode: ${own ?? (await api.call('settings.get', {})).mode}`);
}

async function model(conversation: Conversation, given: string): Promise<void> {
  const { api, id, options, output } = conversation;
  const words = given.split(/\s+/).filter(Boolean);
  const effort = efforts.some((level) => level === words.at(-1)) ? words.pop() : undefined;
  const [name, extra] = words;
  if (extra) throw bad(`After the model's name may come one of: ${efforts.join(', ')}.`);
  const current = id ? (await conversation.claim()).model : await modelChoice(api, options, undefined);
  const wanted = await modelChoice(api, { model: name, effort }, current);
  if (wanted && id) await api.call('session.setModel', { id, model: wanted });
  if (wanted) Object.assign(options, { model: name ?? options.model, effort });

  const { generator } = await api.call('models.status', { choice: wanted ?? current });
  output.note(`Model: ${generator.endpoint?.model}${generator.effort ? `, with effort ${generator.effort}` : ''}`);
  if (wanted) return;
  const { options: known } = await api.call('models.options', { listed: false });
  for (const each of known.slice(0, listedModels)) output.note(`  ${each.provider}/${each.model}`, 'dim');
  if (known.length > listedModels) output.note(`  … and ${known.length - listedModels} more`, 'dim');
}

async function plan(conversation: Conversation, task: string, typed: string): Promise<void> {
  const { api, id, options, output } = conversation;
  const on = Boolean(task) || !(id ? (await conversation.claim()).planning : options.plan);
  if (id) await api.call('session.setPlanning', { id, on });
  else options.plan = on;
  output.note(on ? 'Planning: nothing is changed until you approve a plan.' : 'Planning is off.');
  if (task) await conversation.send(task, typed);
}

async function diff(conversation: Conversation): Promise<void> {
  const { api, output } = conversation;
  const { files, notCovered } = await api.call('changes.diffs', { id: (await conversation.claim()).id });
  const standing = files.filter(({ undone }) => !undone);
  for (const { path, status, from, added, removed, diff: text } of standing) {
    output.note(`${path}: ${status}${from ? ` from ${from}` : ''}, +${added} -${removed}`, 'bold');
    if (text) output.note(text.trimEnd(), 'diff');
    else if (added + removed > 0) output.note('Its diff is not shown here. The app has it.', 'dim');
  }
  if (standing.length === 0) output.note('No file is changed.');
  for (const line of notCovered) output.note(line);
}

async function undo(conversation: Conversation, name: 'undo' | 'redo', given: string): Promise<void> {
  const { id } = await conversation.claim();
  conversation.output.note(await undoCommand(conversation.api, id, name, given));
}

async function usage(conversation: Conversation): Promise<void> {
  const { api, output, isWorking } = conversation;
  const { id } = await conversation.claim();
  const { total } = tallyUsage(await api.call('session.usage', { id, afterSeq: 0 }), isWorking);
  const { budget, parts } = (await api.call('context.meter', { id })).model;
  const used = parts.reduce((sum, { bytes }) => sum + bytes, 0);
  output.note(`Cost: ${formatCost(total.costUsd)}, for ${count(total.requests, 'prompt')}`);
  output.note(
    `Tokens: ${exactTokens(total.input)} in (cached: ${exactCacheHits(total)}), ${exactTokens(total.output)} out`,
  );
  output.note(`Context: ${formatBytes(used)} of ${formatBytes(budget)}`);
}

async function jobs({ api, id, output }: Conversation, given: string): Promise<void> {
  const running = id ? (await api.call('jobs.list', { id })).filter((job) => job.running) : [];
  if (!given) {
    return output.note(
      running.map((job) => `${job.id}  ${oneLine(job.command, 100)}`).join('\n') || 'No job is running.',
    );
  }
  const job = running.find((each) => given.replace(/\s+/g, ' ') === `stop ${each.id}`);
  if (!id || !job) throw bad('Give /jobs stop and one of the jobs that /jobs lists.');
  await api.call('jobs.stop', { id, jobId: job.id });
  output.note(`Stopped ${oneLine(job.command, 100)}`);
}

async function startAnother(conversation: Conversation): Promise<void> {
  const { id, options, output } = conversation;
  await conversation.leave();
  options.plan = false;
  output.note(`Your next message starts a new session.${id ? ` /resume ${shortId(id)} goes back.` : ''}`);
}

async function resume(conversation: Conversation, given: string): Promise<void> {
  const { api, options, output } = conversation;
  const sessions = await sessionsIn(api, options.workspace ?? '.');
  if (!given) return output.note(sessions.slice(0, listedSessions).map(describeSession).join('\n') || 'No sessions.');
  const { id } = await api.call('session.locate', { id: given });
  if (!sessions.some((session) => session.id === id))
    throw bad('That session belongs to another folder. Start belay there.');
  if (id !== conversation.id) await conversation.leave();
  conversation.id = id;
  await conversation.recap();
}
