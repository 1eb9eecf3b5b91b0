import { existsSync } from 'node:fs';
import type { SessionOptions } from '#shared/api/sessions.ts';
import { BelayError } from '#shared/errors.ts';
import type { ChangeRecorder } from '../changes/recorder.ts';
import { configuredBudgets } from '../context/budget.ts';
import { counterpartIn } from '../git/worktrees/record.ts';
import type { ToolResult } from '../log/call.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import { createGenerator } from '../models/generator.ts';
import { createRouter } from '../models/router.ts';
import type { Models } from '../models/setup/choice.ts';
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
import { policyOf } from './policy.ts';
import { recordRunStart } from './record-start.ts';
import type { OpenSession, Run } from './run.ts';
import { setupKeeper } from './setup-keeper.ts';

/** What a run takes from outside its session. */
export interface Services {
  home: string;
  env: NodeJS.ProcessEnv;
  models(signal: AbortSignal): Promise<Models>;
  mcp(): McpCatalog | undefined;
  shell: Shell;
  sandbox: Sandbox;
  preview: Preview | undefined;
  parent: Run | undefined;
  explore(parent: Run, task: string, callId: string): Promise<ToolResult>;
  changes: ChangeRecorder;
  secretFiles: SecretFiles;
  newShell(cwd: string): Shell;
  enforceRights(): Promise<void>;
  options: SessionOptions;
}

/** Reads the settings and the workspace, and records all of it that the models will be shown. */
export async function beginRun(open: OpenSession, services: Services, signal: AbortSignal): Promise<Run> {
  const { session, context, memory } = open;
  const { home, env, shell, sandbox, preview, changes, parent, options } = services;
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
  const checkCommand = parent ? undefined : (options.checkCommand ?? saved.checkCommand);
  // The check of a project around this one runs in that project's folder.
  const checkFolder = counterpartIn(home, workspace, (!options.checkCommand && saved.checkFolder) || project);
  const skillProblems: string[] = [];
  const skills = findSkills(workspace, home, skillProblems);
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
  await recordRunStart(open, models, configuredBudgets(env, settings.contextBytes));

  const policy = (): Policy => policyOf(open, { home, changes, parent, granted: options.allow ?? [] });
  sandbox.policy = policy;
  servers.follow(shell, sandbox);
  const updateSetup = setupKeeper(open, {
    routed: Boolean(router),
    checkCommand,
    skills,
    skillProblems,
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
    limits: { ...settings.limits, ...options.limits },
    unattended: options.unattended ?? false,
    describeMcpServers: () => {
      const problem = mcp?.problem();
      if (problem) throw new BelayError('BadConfig', problem);
      return mcp?.summary() ?? '';
    },
    policy,
    enforceRights: services.enforceRights,
    updateSetup,
    commands: () => findCommands(workspace, personal),
    whileWaiting: () => {
      memory.indexSoon();
      if (!parent) changes.warmSoon();
    },
  };
  return run;
}
