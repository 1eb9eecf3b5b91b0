import { existsSync, readdirSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Coverage } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import type { Data } from '#shared/events/index.ts';
import { parseFolderRule } from '#shared/grants.ts';
import type { Limits } from '#shared/settings.ts';
import type { ChangeRecorder } from '../changes/recorder.ts';
import { configuredBudgets } from '../context/budget.ts';
import { counterpartIn } from '../git/worktrees/record.ts';
import type { ToolResult } from '../log/call.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import { cacheTermsOf } from '../models/cache-terms.ts';
import { createGenerator } from '../models/generator.ts';
import { createRouter } from '../models/router.ts';
import type { resolveModels } from '../models/setup/choice.ts';
import { readSettings } from '../platform/settings.ts';
import type { Policy } from '../policy/judge.ts';
import type { SecretFiles } from '../policy/secret-files.ts';
import type { Preview } from '../preview/preview.ts';
import { Servers } from '../preview/servers.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Shell } from '../shell/shell.ts';
import { findCommands } from '../skills/commands.ts';
import { personalPlaces } from '../skills/personal.ts';
import { findSkills } from '../skills/skills.ts';
import type { Explore } from '../tools/explore.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { assertWorkspace } from '../workspace/paths.ts';
import { projectSettings } from '../workspace/project.ts';
import { direct } from './decide/direct.ts';
import { Routed, routingOptions } from './decide/routed.ts';
import { networkOf } from './network.ts';
import type { OpenSession, Run } from './run.ts';
import { setupKeeper } from './setup-keeper.ts';

/** What a run takes from outside its session. */
export interface Services {
  home: string;
  env: NodeJS.ProcessEnv;
  models(signal: AbortSignal): ReturnType<typeof resolveModels>;
  mcp(): McpCatalog | undefined;
  shell: Shell;
  sandbox: Sandbox;
  preview: Preview | undefined;
  parent: Run | undefined;
  explore(parent: Run, task: string, callId: string): Promise<ToolResult>;
  changes: ChangeRecorder;
  secretFiles: SecretFiles;
  newShell(cwd: string): Shell;
  /** Granted on the command line, for this run alone. */
  allow: string[];
  checkCommand: string | undefined;
  limits?: Limits;
  unattended?: boolean;
}

const listedEntries = 60;

/** Reads the settings and the workspace, and records all of it that the models will be shown. */
export async function beginRun(open: OpenSession, services: Services, signal: AbortSignal): Promise<Run> {
  const { session, context, memory } = open;
  const { home, env, shell, sandbox, preview, changes, parent } = services;
  const { workspace, project, worktree } = session.state;
  if (worktree && !existsSync(worktree.folder)) {
    throw new BelayError(
      'WorktreeMissing',
      `The worktree ${worktree.folder} was deleted. Make it again from ${worktree.branch}, or discard it.`,
    );
  }
  assertWorkspace(workspace);
  const settings = readSettings(home);
  const routing = routingOptions(env, settings);
  const { model: modelChoice, planning } = session.state;
  const models = await services.models(signal);
  const generator = createGenerator(models.generator);
  const router = models.router && createRouter(models.router);
  const saved = projectSettings(settings, project);
  const checkCommand = parent ? undefined : (services.checkCommand ?? saved.checkCommand);
  // The check of a project around this one runs in that project's folder.
  const checkFolder = counterpartIn(home, workspace, (!services.checkCommand && saved.checkFolder) || project);
  const skills = findSkills(workspace, home);
  const mcp = services.mcp();
  const servers = preview?.servers ?? new Servers(session.folder);
  const network = networkOf(sandbox, servers, parent?.network);
  const explore: Explore = (task, callId) => services.explore(run, task, callId);
  const hadBrowser = context.start.tools.some(({ name }) => name === 'browser');
  const toolbox = new Toolbox({
    shell,
    preview,
    hadBrowser,
    network,
    explore,
    memory,
    skills,
    mcp,
    state: session.state,
  });

  const personal = personalPlaces(services, settings);
  const configured = configuredBudgets(env, settings.contextBytes);
  const cache = await cacheTermsOf(models.generator);

  const { model, thinking } = generator.wire;
  session.append('run_started', {
    model,
    thinking,
    workspace_entries: listWorkspace(workspace),
    wire: generator.wire,
    routed: Boolean(router),
  });
  const { windowTokens } = generator;
  const budget: Data<'budget'> = {
    model: context.budget.startingAt(configured.model, windowTokens),
    router: configured.router,
    reason: 'configured',
    ...(configured.model && { named: configured.model }),
    ...(windowTokens && { window_tokens: windowTokens }),
    ...(cache && { cache }),
  };
  const isKnown =
    context.recordedSetup && isDeepStrictEqual(budget, { ...context.budget.recorded, reason: 'configured' });
  if (!isKnown) session.append('budget', budget);

  const policy = (): Policy => {
    const current = readSettings(home);
    const { allow, deny } = projectSettings(current, project);
    const changedByAgent = (path: string): boolean => Boolean(context.ledger.files.get(path)?.changes);
    const mode = session.state.planning ? 'read-only' : (session.state.mode ?? current.mode);
    return {
      mode,
      workspace,
      home,
      // An exploration's commands get no host, at which they could have an effect.
      allow: parent
        ? parent.policy().allow.filter(parseFolderRule)
        : [...allow, ...services.allow, ...(session.state.rules ?? [])],
      deny,
      changedByAgent,
      startedAt: session.state.createdAt,
      coverage: () => (parent ? nothingToCover() : changes.coverage()),
      isLinkedSecret: (path) => session.secrets.isFile(path),
    };
  };
  sandbox.policy = policy;
  servers.follow(shell, sandbox);
  const updateSetup = setupKeeper(open, {
    routed: Boolean(router),
    checkCommand,
    skills,
    personalFiles: personal.flatMap(({ instructions }) => instructions ?? []),
    // Planning keeps the tools of the work that follows, since a changed list would cost a compaction.
    tools: () => toolbox.specs({ readOnly: !planning && policy().mode === 'read-only' }),
  });
  updateSetup();
  await changes.beforeRequest(session);

  const run: Run = {
    ...open,
    parent,
    generator,
    strategy: router ? new Routed(router, routing) : direct,
    isOutdated: () => session.state.model !== modelChoice || session.state.planning !== planning,
    toolbox,
    changes,
    sandbox,
    network,
    checkCommand,
    secretFiles: services.secretFiles,
    newShell: () => services.newShell(checkFolder),
    signal,
    limits: { ...settings.limits, ...services.limits },
    unattended: services.unattended ?? false,
    servers: () => {
      const problem = mcp?.problem();
      if (problem) throw new BelayError('BadConfig', problem);
      return mcp?.summary() ?? '';
    },
    policy,
    updateSetup,
    commands: () =>
      findCommands(
        workspace,
        personal.map(({ commands }) => commands),
      ),
    whileWaiting: () => {
      memory.indexSoon();
      if (!parent) changes.warmSoon();
    },
  };
  return run;
}

/** An exploration cannot write, so it needs no copy for undo. */
export async function nothingToCover(): Promise<Coverage> {
  return { isCovered: true, leftOut: [] };
}

function listWorkspace(workspace: string): Data<'run_started'>['workspace_entries'] {
  const names = readdirSync(workspace, { withFileTypes: true }).map(
    (entry) => entry.name + (entry.isDirectory() ? '/' : ''),
  );
  return {
    entries: names.sort().slice(0, listedEntries),
    total: names.length,
    truncated: names.length > listedEntries,
  };
}
