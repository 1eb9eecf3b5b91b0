import { realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { NewMessage } from '#core/agent/requests.ts';
import { exportMarkdown } from '#core/api/export.ts';
import { addPin, compactNow, moveSession, retirePin } from '#core/api/manage.ts';
import { acknowledge } from '#core/api/recover.ts';
import { decide, realWorkspace, resume, send, startSession } from '#core/api/work.ts';
import { repairLog } from '#core/log/repair.ts';
import { ifPresent, readBytes } from '#core/platform/disk.ts';
import type { Belay } from '#core/runtime/belay.ts';
import { assertAttachmentFits } from '#shared/attachments.ts';
import { BelayError, hasCode, messageOf } from '#shared/errors.ts';
import { statusOf } from '#shared/session/state.ts';
import { askOnTerminal } from './approval.ts';
import type { Options } from './options.ts';
import { outcomeOf } from './outcome.ts';
import type { Output, Result } from './output.ts';

/** Starts a session or goes on with one, and follows it until it ends or needs something that the terminal cannot give. */
export async function runSessionCommand(belay: Belay, options: Options, output: Output): Promise<Result> {
  belay.listen({ event: (event) => output.event(event), warning: (message) => output.note(message) });
  if (options.session) return continueSession(belay, options.session, options, output);
  if (!options.task && !options.attach)
    throw new BelayError('BadRequest', 'Give a task, or a session to go on with. See belay --help.');
  const id = await startSession(belay, resolve(options.workspace ?? '.'), readMessage(options), {
    mode: options.mode,
    pins: options.pin,
  });
  output.session = { id, dir: belay.store.folder(id).dir };
  return belay.write(id, () => follow(belay, id, options, output));
}

async function continueSession(belay: Belay, id: string, options: Options, output: Output): Promise<Result> {
  const folder = belay.store.folder(id);
  output.session = { id, dir: folder.dir };
  try {
    if (options.repair) {
      const repair = repairLog(folder);
      const summary = repair
        ? `Repaired line ${repair.lines.join(', ')}. The original is kept as ${repair.kept_as}.`
        : 'The log needs no repair.';
      if (!options.task) return { status: 'completed', summary };
      output.note(summary);
    }
    if (options.export) return { status: 'completed', summary: exportMarkdown(belay, id) };
    // The lock is held from here to the end, so that no other writer gets in between two runs.
    return await belay.write(id, async () => {
      await applyChanges(belay, id, options);
      return (
        (await actLocally(belay, id, options)) ??
        (await setToWork(belay, id, options, output).then(() => follow(belay, id, options, output)))
      );
    });
  } catch (error) {
    if (!hasCode(error, 'DamagedLog')) throw error;
    return {
      status: 'blocked',
      summary: messageOf(error),
      error: 'DamagedLog',
      footer: [`To repair it: belay --session ${id} --repair`],
    };
  }
}

async function applyChanges(belay: Belay, id: string, options: Options): Promise<void> {
  if (options.move) await moveSession(belay, id, resolve(options.move));
  const { workspace, mode } = belay.state(id);
  if (
    options.workspace &&
    realWorkspace(resolve(options.workspace)) !== ifPresent(() => realpathSync.native(workspace))
  ) {
    throw new BelayError(
      'BadRequest',
      `This session belongs to the workspace ${workspace}. If that folder has moved, use --move.`,
    );
  }
  const wanted = options.mode;
  if (wanted && wanted !== mode) await belay.write(id, (session) => session.append('mode_changed', { mode: wanted }));
  for (const seq of options.retire ?? []) await retirePin(belay, id, Number(seq));
  for (const text of options.pin ?? []) await addPin(belay, id, text);
  if (options['ack-interrupted']) await acknowledge(belay, id, options.note ?? '');
}

/** What needs no model. */
async function actLocally(belay: Belay, id: string, options: Options): Promise<Result | undefined> {
  if (options.undo || options.redo)
    return (await import('./undo-command.ts')).undoLatest(belay, id, options.redo ? 'redo' : 'undo');
  if (!options.compact) return undefined;
  await compactNow(belay, id);
  return { status: 'compacted', summary: 'The context is compacted. The whole log is kept.' };
}

/** Starts a run, unless the session can only show again what it waits for or what it answered. */
async function setToWork(belay: Belay, id: string, options: Options, output: Output): Promise<void> {
  const state = belay.state(id);
  const status = statusOf(state, belay.liveness(id));
  if (status === 'review') {
    if (options.task) output.note('Your message was not sent. Give it again with --ack-interrupted.\n');
    return;
  }
  if (options.approve || options.deny) {
    const decision = {
      approved: Boolean(options.approve),
      reason: options.task || undefined,
      saveRules: Boolean(options.always),
    };
    return decide(belay, id, { callId: state.approval?.call_id ?? '', ...decision });
  }
  if (options.task || options.attach) return send(belay, id, readMessage(options), 'overrule');
  const final = state.ending?.kind === 'final' ? state.ending.data : undefined;
  const replays =
    final && (final.status === 'completed' ? state.queue.length === 0 : (final.pause?.reason ?? 'ask') === 'ask');
  if (options.choose || (status !== 'approval' && !replays)) await resume(belay, id, options.choose);
}

async function follow(belay: Belay, id: string, options: Options, output: Output): Promise<Result> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => void belay.stop(id));
  for (;;) {
    const failure = await belay.runEnded(id);
    if (failure) return { status: 'blocked', summary: failure.message, error: failure.code };
    const state = belay.state(id);
    const canAsk = process.stdin.isTTY && process.stderr.isTTY && statusOf(state, belay.liveness(id)) === 'approval';
    const decision = canAsk && state.approval && (await askOnTerminal(state.approval, output));
    if (!decision) {
      if (!options['no-mcp']) warnAboutServers(belay, state.workspace, output);
      return outcomeOf(belay, id);
    }
    await decide(belay, id, decision);
  }
}

function warnAboutServers(belay: Belay, workspace: string, output: Output): void {
  const { problems, servers, workspaceFile } = belay.mcp.status(workspace);
  for (const problem of problems) output.note(problem);
  for (const { name, error } of servers) if (error) output.note(`The MCP server ${name} failed: ${error}`);
  if (workspaceFile && workspaceFile.trust !== 'agreed')
    output.note(`${workspaceFile.path} was not used, as you have not agreed to it. See belay mcp --help.`);
}

function readMessage({ task, attach = [] }: Options): NewMessage {
  const attachments = attach.map((path) => {
    // Before it is read, so that a log of gigabytes is refused at once.
    assertAttachmentFits(basename(path), 'text/plain', ifPresent(() => statSync(path).size) ?? 0);
    const data = readBytes(path);
    if (!data) throw new BelayError('NotFound', `There is no file at ${path} to attach.`);
    return { name: basename(path), data };
  });
  return { text: task, attachments };
}
