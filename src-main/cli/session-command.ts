import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { type Connection, readText } from '#core/api/index.ts';
import type { NewAttachment, Outcome, SessionOptions } from '#shared/api/sessions.ts';
import { assertAttachmentFits } from '#shared/attachments.ts';
import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import type { SessionState } from '#shared/session/state.ts';
import { pendingApproval, pendingPlan } from '#shared/session/wait.ts';
import { askOnTerminal } from './ask.ts';
import { askingAboutConnections } from './connections.ts';
import { type Options, worktreeEndings } from './options.ts';
import { resultOf } from './outcome.ts';
import type { Output, Result } from './output.ts';
import { choosePersonal, personalOffer } from './personal.ts';

interface Command {
  api: Connection;
  id: string;
  options: Options;
  output: Output;
}

/** Starts a session or goes on with one, and follows it until it ends or needs something that the terminal cannot give. */
export async function runSessionCommand(api: Connection, options: Options, output: Output): Promise<Result> {
  if (options.personal !== undefined) {
    const summary = await choosePersonal(api, options.personal);
    if (!options.session && !options.task && !options.attach) return { status: 'completed', summary };
  }
  output.session = options.session
    ? await api.call('session.locate', { id: options.session })
    : await start(api, options, output);
  const command = { api, id: output.session.id, options, output };
  try {
    return await (options.session ? continueSession(command) : follow(command));
  } catch (error) {
    if (!hasCode(error, 'DamagedLog')) throw error;
    const footer = [`To repair it: belay --session ${command.id} --repair`];
    return { status: 'blocked', summary: messageOf(error), error: 'DamagedLog', footer };
  } finally {
    await api.call('session.leave', { id: command.id });
  }
}

async function start(api: Connection, options: Options, output: Output): Promise<{ id: string; dir: string }> {
  if (!options.task && !options.attach) {
    throw new BelayError('BadRequest', 'Give a task, or a session to go on with. See belay --help.');
  }
  const workspace = resolve(options.workspace ?? '.');
  if (process.stderr.isTTY) await mentionWorktree(api, realPathOf(workspace), options, output);
  return api.call('session.start', {
    workspace,
    mode: options.mode,
    model: await modelChoice(api, options, undefined),
    pins: options.pin,
    planning: options.plan,
    worktree: options.worktree,
    claim: sessionOptions(options),
    ...readMessage(options),
  });
}

async function mentionWorktree(
  api: Connection,
  workspace: string,
  { worktree }: Options,
  output: Output,
): Promise<void> {
  if (worktree) return output.note('Making a worktree…');
  const sessions = await api.call('sessions.list', {});
  const isShared = sessions.some((other) => other.workspace === workspace && other.status === 'working');
  if (isShared && (await api.call('git.status', { workspace }))?.commit) {
    output.note(
      'Another session is working in this folder. To keep the two apart, stop and start again with --worktree.',
    );
  }
}

async function continueSession(command: Command): Promise<Result> {
  const { api, id, options, output } = command;
  if (options.repair) {
    const recovered = await api.call('session.recover', { id });
    const summary = recovered
      ? `Repaired line ${recovered.lines.join(', ')}. The original is kept as ${recovered.kept_as}.`
      : 'The log needs no repair.';
    if (!options.task) return { status: 'completed', summary };
    output.note(summary);
  }
  if (options.export) return { status: 'completed', summary: (await api.call('session.export', { id })).markdown };

  const claim = { id, options: sessionOptions(options) };
  await applyChanges(command, (await api.call('session.claim', claim)).state);
  if (options.undo || options.redo) {
    return (await import('./undo-command.ts')).undoLatest(api, id, options);
  }
  if (worktreeEndings.some((name) => options[name])) {
    return (await import('./worktree-command.ts')).endWorktree(api, id, options);
  }
  if (options.compact) {
    await api.call('session.compact', { id });
    return { status: 'compacted', summary: 'The context is compacted. The whole log is kept.' };
  }
  const { state, status } = await api.call('session.claim', claim);
  if (options.move && !options.task && state.requests.length === 0) {
    return { status: 'completed', summary: `The session now works in ${state.workspace}.` };
  }
  if (status === 'review' && options.task)
    output.note('Your message was not sent. Give it again with --ack-interrupted.\n');
  const hasStarted = status !== 'review' && (await answer(command, state));
  return follow(command, !hasStarted);
}

async function applyChanges({ api, id, options }: Command, state: SessionState): Promise<void> {
  if (options.move) await api.call('session.move', { id, workspace: resolve(options.move) });
  const workspace = options.move ?? state.project;
  if (
    options.workspace &&
    ![realPathOf(workspace), state.worktree && state.workspace].includes(realPathOf(options.workspace))
  ) {
    throw new BelayError(
      'BadRequest',
      `This session belongs to the workspace ${resolve(workspace)}. If that folder has moved, use --move.`,
    );
  }
  if (options.worktree) await api.call('worktree.restore', { id });
  const model = await modelChoice(api, options, state.model);
  if (model) await api.call('session.setModel', { id, model });
  if (options.mode && options.mode !== state.mode) await api.call('session.setMode', { id, mode: options.mode });
  if (options.plan && !state.planning) await api.call('session.setPlanning', { id, on: true });
  for (const seq of options.retire ?? []) {
    await (seq === 'answered'
      ? api.call('pin.retireAnswered', { id })
      : api.call('pin.retire', { id, seq: Number(seq) }));
  }
  for (const rule of options.revoke ?? []) await api.call('session.revokeRule', { id, rule });
  for (const text of options.pin ?? []) await api.call('pin.add', { id, text });
  if (options['ack-interrupted']) await api.call('session.acknowledge', { id, note: options.note ?? '' });
}

/** Passes on whatever the user has to say to the session. Returns whether there was anything. */
async function answer({ api, id, options }: Command, state: SessionState): Promise<boolean> {
  if ((options.approve || options.deny) && pendingPlan(state) !== undefined) {
    await answerPlan(api, id, options);
  } else if (options.approve || options.deny) {
    const callId = pendingApproval(state)?.call_id;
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
  } else if (options.task || options.attach) {
    await api.call('session.send', { id, ...readMessage(options), overrule: true });
  } else if (options.choose) await api.call('session.resume', { id, choice: options.choose });
  else return false;
  return true;
}

function answerPlan(api: Connection, id: string, options: Options): Promise<void> {
  const { deny, task, edited } = options;
  if (deny && !task) throw new BelayError('BadRequest', 'Say what should change: --deny "your comments".');
  if (deny) return api.call('session.send', { id, ...readMessage(options) });
  const text = edited && readText(edited);
  if (edited && text === undefined) throw new BelayError('NotFound', `There is no file at ${edited}.`);
  return api.call('session.approvePlan', { id, text });
}

async function follow({ api, id, options, output }: Command, resume = false): Promise<Result> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(signal, () => void api.call('session.stop', { id, keepApproval: true }));
  const untilNeeded = (goOn: boolean): Promise<Outcome> =>
    askingAboutConnections(api, id, output, api.call('session.untilNeeded', { id, resume: goOn }));
  let outcome = await untilNeeded(resume);
  while (canAsk() && outcome.kind === 'wait' && (await askOnTerminal(api, id, outcome.wait, output))) {
    outcome = await untilNeeded(false);
  }
  const { workspace, worktree } = (await api.call('session.claim', { id, options: sessionOptions(options) })).state;
  if (!options['no-mcp']) await warnAboutServers(api, workspace, output);
  const offer = options.session ? undefined : await personalOffer(api);
  if (offer) output.note(offer);
  const result = resultOf(id, outcome);
  if (outcome.kind !== 'answer') return result;
  const next =
    worktree && `The work is on ${worktree.branch}. Next: belay --session ${id} --merge, --bring-back or --discard`;
  return { ...result, footer: [result.footer ?? [], next ?? []].flat() };
}

async function warnAboutServers(api: Connection, workspace: string, output: Output): Promise<void> {
  const { problems, servers, workspaceFile } = await api.call('mcp.status', { workspace });
  for (const problem of problems) output.note(problem);
  for (const { name, error } of servers) if (error) output.note(`The MCP server ${name} failed: ${error}`);
  if (workspaceFile && workspaceFile.trust !== 'agreed') {
    output.note(`${workspaceFile.path} was not used, as you have not agreed to it. See belay mcp --help.`);
  }
}

function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

function sessionOptions(options: Options): SessionOptions {
  return {
    routerOff: options.router === 'off',
    noMcp: options['no-mcp'],
    sandboxOff: options.sandbox === 'off',
    nobodyToAsk: !canAsk(),
    allow: options.allow,
    checkCommand: options.check,
  };
}

/** An effort alone keeps the session's model. A new model starts from its own default effort. */
async function modelChoice(
  api: Connection,
  { model, effort }: Options,
  current: ModelChoice | undefined,
): Promise<ModelChoice | undefined> {
  if (model === undefined && effort === undefined) return undefined;
  const choice = model === undefined ? { ...current, effort } : { model, effort };
  // The session keeps its choice, so one that cannot work is refused before it is logged.
  const { generator } = await api.call('models.status', { choice });
  if (generator.problem) throw new BelayError(generator.problem.code, generator.problem.message);
  return generator.choice ?? choice;
}

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : resolve(path);
}

function readMessage({ task, attach = [] }: Options): { text: string; attachments: NewAttachment[] } {
  const attachments = attach.map((path) => {
    const entry = statSync(path, { throwIfNoEntry: false });
    if (!entry) throw new BelayError('NotFound', `There is no file at ${path} to attach.`);
    if (entry.isDirectory()) throw new BelayError('BadRequest', `${path} is a folder, and a file is needed.`);
    // Before it is read, so that a log of gigabytes is refused at once.
    assertAttachmentFits(basename(path), 'text/plain', entry.size);
    return { name: basename(path), data: readFileSync(path) };
  });
  return { text: task, attachments };
}
