import { resolve } from 'node:path';
import { type Connection, readText } from '#core/api/index.ts';
import type { Outcome } from '#shared/api/sessions.ts';
import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import type { SessionState } from '#shared/session/state.ts';
import { pendingApproval, pendingPlan } from '#shared/session/wait.ts';
import type { Attend } from './attend.ts';
import { namedSession } from './list.ts';
import { lateMessage, type Message, readMessage } from './message.ts';
import { canAsk, type Options, worktreeEndings } from './options.ts';
import { describeWorktree, resultOf } from './outcome.ts';
import type { Output, Result } from './output.ts';
import { choosePersonal, personalOffer } from './personal.ts';
import { openPipedInput, type PipedInput } from './piped-input.ts';
import { applyChanges, sessionOptions, startSession, warnAboutServers } from './session-setup.ts';

interface Command {
  api: Connection;
  id: string;
  options: Options;
  output: Output;
  message?: Message;
  /** Piped input that had not begun in time, and may still come. */
  late?: PipedInput;
  /** Present when there is somebody to ask. */
  attend?: Attend;
}

/** Starts a session or goes on with one, and follows it until it ends or needs something that the terminal cannot give. */
export async function runSessionCommand(api: Connection, options: Options, output: Output): Promise<Result> {
  if (options.personal !== undefined) {
    const summary = await choosePersonal(api, options.personal);
    if (!options.session && !options.continue && !options.task && !options.attach)
      return { status: 'completed', summary };
  }
  const named = await namedSession(api, options);
  const input = openPipedInput(options, output);
  try {
    const piped = await input?.inTime();
    const message = readMessage(options, piped, output);
    const late = input?.isLate ? input : undefined;
    return await runInSession({ api, options: { ...options, wasPiped: Boolean(piped) }, output, message, late }, named);
  } finally {
    input?.close();
  }
}

async function runInSession(given: Omit<Command, 'id'>, named: Output['session']): Promise<Result> {
  const { api, options, output, message } = given;
  const attend = canAsk(options) ? (await import('./attend.ts')).attending(api, output) : undefined;
  output.session = named ?? (message && (await startSession(api, options, message, output)));
  if (!output.session) throw new BelayError('BadRequest', 'Give a task, or a session to go on with. See belay --help.');
  const command = { ...given, id: output.session.id, attend };
  try {
    return await (named ? continueSession(command) : follow(command));
  } catch (error) {
    if (!hasCode(error, 'DamagedLog')) throw error;
    const footer = [`To repair it: belay --session ${command.id} --repair`];
    return { status: 'blocked', summary: messageOf(error), error: 'DamagedLog', footer };
  } finally {
    await api.call('session.leave', { id: command.id });
  }
}

async function continueSession(command: Command): Promise<Result> {
  const { api, id, options, output, message } = command;
  if (options.repair) {
    const recovered = await api.call('session.recover', { id });
    const summary = recovered
      ? `Repaired line ${recovered.lines.join(', ')}. The original is kept as ${recovered.kept_as}.`
      : 'The log needs no repair.';
    if (!message) return { status: 'completed', summary };
    output.note(summary);
  }
  if (options.export) return { status: 'completed', summary: (await api.call('session.export', { id })).markdown };

  const claim = { id, options: sessionOptions(options) };
  await applyChanges(api, options, (await api.call('session.claim', claim)).state);
  if (options.undo || options.redo) {
    return (await import('#shared/api/undo-latest.ts')).undoLatest(api, id, {
      ...options,
      takeBack: options['take-back'],
    });
  }
  if (worktreeEndings.some((name) => options[name])) {
    return (await import('./worktree-command.ts')).endWorktree(api, id, options);
  }
  if (options.compact) {
    await api.call('session.compact', { id });
    return { status: 'compacted', summary: 'The context is compacted. The whole log is kept.' };
  }
  const { state, status } = await api.call('session.claim', claim);
  if (options.move && !message && state.requests.length === 0) {
    return { status: 'completed', summary: `The session now works in ${state.workspace}.` };
  }
  if (status === 'review' && message) output.note('Your message was not sent. Give it again with --ack-interrupted.\n');
  const hasStarted = status !== 'review' && (await answer(command, state));
  return follow(command, !hasStarted);
}

/** Passes on whatever the user has to say to the session. Returns whether there was anything. */
async function answer({ api, id, options, message }: Command, state: SessionState): Promise<boolean> {
  const callId = pendingApproval(state)?.call_id;
  if ((options.approve || options.deny) && pendingPlan(state) !== undefined) {
    await answerPlan(api, id, options, message);
  } else if (options.approve || options.deny) {
    if (!callId) throw new BelayError('BadRequest', 'Nothing is waiting for approval.');
    if (options.edited) throw new BelayError('BadRequest', 'A call is waiting, and no plan. Leave out --edited.');
    if (options.attach)
      throw new BelayError(
        'BadRequest',
        'A reason takes no attachment. Leave out --deny: a message drops the call too.',
      );
    const reason = options.task || undefined;
    const always = options.always ? 'project' : options['for-session'] ? 'session' : undefined;
    const folder = options.folder && (options.folder.startsWith('~') ? options.folder : resolve(options.folder));
    await api.call('session.decide', {
      id,
      callId,
      approved: !options.deny,
      reason,
      always,
      rules: options.rule,
      folder,
    });
  } else if (message) await api.call('session.send', { id, ...message, overrule: true });
  else if (options.choose) await api.call('session.resume', { id, choice: options.choose });
  else if (options.unattended && callId) {
    await api.call('session.decide', { id, callId, approved: false, reason: 'This run is unattended.' });
  } else return false;
  return true;
}

function answerPlan(api: Connection, id: string, { deny, edited }: Options, comments?: Message): Promise<void> {
  if (deny && comments?.text) return api.call('session.send', { id, ...comments });
  if (deny) throw new BelayError('BadRequest', 'Say what should change: --deny "your comments".');
  const text = edited && readText(edited);
  if (edited && text === undefined) throw new BelayError('NotFound', `There is no file at ${edited}.`);
  return api.call('session.approvePlan', { id, text });
}

/** Late input joins the run at its next step. An answer that came sooner waits for input that has begun. */
async function untilNeeded({ api, id, options, output, attend, late }: Command, resume: boolean): Promise<Outcome> {
  if (attend) return attend(id, resume);
  const sent = late?.whole.then(async (piped) => {
    const message = lateMessage(options, piped, output);
    if (message) await api.call('session.send', { id, ...message, steering: true });
    return message;
  });
  // The work must not go on without input that was refused.
  sent?.catch(() => api.call('session.stop', { id, keepApproval: true }));
  const outcome = await api.call('session.untilNeeded', { id, resume });
  if (!late) return outcome;
  if (outcome.kind !== 'answer' || !late.hasBegun) late.close();
  await late.untilEnded();
  if (await sent) return api.call('session.untilNeeded', { id });
  if (!late.hasBegun || !late.isClosed) return outcome;
  output.note('The piped input had not ended, so it was not sent.');
  return outcome.kind === 'answer' ? { kind: 'stopped' } : outcome;
}

async function follow(command: Command, resume = false): Promise<Result> {
  const { api, id, options, output, late } = command;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      // The same Ctrl-C ends the program that writes it, so what has come is only a part.
      late?.close();
      void api.call('session.stop', { id, keepApproval: true });
    });
  }
  const outcome = await untilNeeded(command, resume);
  const { workspace, worktree } = (await api.call('session.claim', { id, options: sessionOptions(options) })).state;
  if (!options['no-mcp']) await warnAboutServers(api, workspace, output);
  const offer = options.session || options.continue ? undefined : await personalOffer(api);
  if (offer) output.note(offer);
  const result = resultOf(id, outcome);
  if (outcome.kind !== 'answer') return result;
  return { ...result, footer: [result.footer ?? [], worktree ? describeWorktree(id, worktree) : []].flat() };
}
