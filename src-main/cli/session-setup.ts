import { resolve } from 'node:path';
import { type Connection, realFolder } from '#core/api/index.ts';
import type { SessionOptions } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import type { SessionState } from '#shared/session/state.ts';
import { serverWarnings } from '#shared/wording/mcp.ts';
import type { Message } from './message.ts';
import { canAsk, type Options } from './options.ts';
import type { Output } from './output.ts';

// What the options mean for a session, alike for one command and for a conversation.

export async function startSession(
  api: Connection,
  options: Options,
  message: Message,
  output: Output,
  id?: string,
): Promise<{ id: string; dir: string }> {
  const workspace = resolve(options.workspace ?? '.');
  if (process.stderr.isTTY) await mentionWorktree(api, realFolder(workspace), options, output);
  return api.call('session.start', {
    id,
    workspace,
    mode: options.mode,
    model: await modelChoice(api, options, undefined),
    pins: options.pin,
    planning: options.plan,
    worktree: options.worktree,
    claim: sessionOptions(options),
    ...message,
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

export async function applyChanges(api: Connection, options: Options, state: SessionState): Promise<void> {
  const { id } = state;
  if (options.move) await api.call('session.move', { id, workspace: resolve(options.move) });
  const workspace = options.move ?? state.project;
  if (
    options.workspace &&
    ![realFolder(workspace), state.worktree && state.workspace].includes(realFolder(options.workspace))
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

export function sessionOptions(options: Options): SessionOptions {
  return {
    routerOff: options.router === 'off',
    noMcp: options['no-mcp'],
    sandboxOff: options.sandbox === 'off',
    nobodyToAsk: !canAsk(options),
    unattended: options.unattended,
    limits: {
      ...(options['max-steps'] && { steps: Number(options['max-steps']) }),
      ...(options['max-usd'] && { costUsd: Number(options['max-usd']) }),
    },
    allow: options.allow,
    checkCommand: options.check,
  };
}

/** An effort alone keeps the session's model. A new model starts from its own default effort. */
export async function modelChoice(
  api: Connection,
  { model, effort }: Pick<Options, 'model' | 'effort'>,
  current: ModelChoice | undefined,
): Promise<ModelChoice | undefined> {
  if (model === undefined && effort === undefined) return undefined;
  const choice = model === undefined ? { ...current, effort } : { model, effort };
  // The session keeps its choice, so one that cannot work is refused before it is logged.
  const { generator } = await api.call('models.status', { choice });
  if (generator.problem) throw new BelayError(generator.problem.code, generator.problem.message);
  return generator.choice ?? choice;
}

export async function warnAboutServers(api: Connection, workspace: string, output: Output): Promise<void> {
  for (const warning of serverWarnings(await api.call('mcp.status', { workspace }))) output.note(warning);
}
