import { existsSync, readdirSync } from 'node:fs';
import { BelayError } from '#shared/errors.ts';
import type { Data } from '#shared/events/index.ts';
import type { ChangeRecorder } from '../changes/recorder.ts';
import { budgetsFrom } from '../context/budget.ts';
import { findInstructionFile } from '../context/instruction-files.ts';
import { recordSetup } from '../context/setup.ts';
import { counterpartIn } from '../git/worktrees/record.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import { createGenerator } from '../models/generator.ts';
import { createRouter } from '../models/router.ts';
import type { resolveModels } from '../models/setup/choice.ts';
import { readSettings } from '../platform/settings.ts';
import { type Shell, shellName } from '../shell/shell.ts';
import { describeSkills, findSkills } from '../skills/skills.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { assertWorkspace } from '../workspace/paths.ts';
import { projectSettings } from '../workspace/project.ts';
import { direct } from './decide/direct.ts';
import { Routed, routingOptions } from './decide/routed.ts';
import { instructions } from './prompts.ts';
import type { OpenSession, Run } from './run.ts';

/** What a run takes from outside its session. */
export interface Services {
  home: string;
  env: NodeJS.ProcessEnv;
  models(signal: AbortSignal): ReturnType<typeof resolveModels>;
  mcp(): McpCatalog | undefined;
  shell: Shell;
  changes: ChangeRecorder;
  newShell(cwd: string): Shell;
  /** Granted on the command line, for this run alone. */
  allow: string[];
  checkCommand: string | undefined;
}

const listedEntries = 60;
const systemNames: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macOS', win32: 'Windows', linux: 'Linux' };

/** Reads the settings and the workspace, and records all of it that the models will be shown. */
export async function beginRun(open: OpenSession, services: Services, signal: AbortSignal): Promise<Run> {
  const { session, context, memory } = open;
  const { home, env, shell, changes } = services;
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
  const checkCommand = services.checkCommand ?? saved.checkCommand;
  // The check of a project around this one runs in that project's folder.
  const checkFolder = counterpartIn(home, workspace, (!services.checkCommand && saved.checkFolder) || project);
  const skills = findSkills(workspace, home);
  const mcp = services.mcp();
  const toolbox = new Toolbox({ shell, memory, skills, mcp, state: session.state });

  const { model, thinking } = generator.wire;
  session.append('run_started', {
    model,
    thinking,
    workspace_entries: listWorkspace(workspace),
    wire: generator.wire,
    routed: Boolean(router),
  });
  const configured = budgetsFrom(env);
  const budget = {
    model: context.budget.startingAt(configured.model, generator.windowTokens),
    router: configured.router,
  };
  if (budget.model !== context.budget.current?.model || budget.router !== context.budget.router) {
    session.append('budget', { ...budget, reason: 'configured' });
  }
  const instructionFile = findInstructionFile(workspace, '.', configured.model / 3);
  const about = [
    `Workspace: ${workspace} on ${systemNames[process.platform] ?? process.platform}. The shell is ${shellName()}.`,
    worktree &&
      `It is a git worktree of your own, on the branch ${worktree.branch}. The user decides when its work goes back to ${project}, so leave that folder alone.`,
    checkCommand && `Before your answer is given, Belay runs this check: ${checkCommand}`,
    instructionFile?.text,
    describeSkills(skills),
  ];
  const setup = { instructions, tools: toolbox.specs, project: about.filter(Boolean).join('\n\n') };
  recordSetup(session, setup, instructionFile ? [instructionFile.path] : [], context.recordedSetup);
  await changes.beforeRequest(session);

  return {
    ...open,
    generator,
    strategy: router ? new Routed(router, routing) : direct,
    isOutdated: () => session.state.model !== modelChoice || session.state.planning !== planning,
    toolbox,
    changes,
    checkCommand,
    newShell: () => services.newShell(checkFolder),
    signal,
    limits: settings.limits,
    servers: () => {
      const problem = mcp?.problem();
      if (problem) throw new BelayError('BadConfig', problem);
      return mcp?.summary() ?? '';
    },
    policy: () => {
      const current = readSettings(home);
      const { allow, deny } = projectSettings(current, project);
      const changedByAgent = (path: string): boolean => Boolean(context.ledger.files.get(path)?.changes);
      const mode = session.state.planning ? 'read-only' : (session.state.mode ?? current.mode);
      return {
        mode,
        workspace,
        home,
        allow: [...allow, ...services.allow],
        deny,
        changedByAgent,
        coverage: () => changes.coverage(),
      };
    },
    whileWaiting: () => {
      memory.indexSoon();
      changes.warmSoon();
    },
  };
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
