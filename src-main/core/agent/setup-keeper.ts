import { isExploration } from '#shared/session/exploration.ts';
import { sessionInstructions, steadyBytes } from '../context/instruction-files.ts';
import { recordSetup } from '../context/setup.ts';
import type { FunctionSpec } from '../models/model.ts';
import { shellName } from '../shell/shell.ts';
import { describeSkills, type Skill } from '../skills/skills.ts';
import { instructions } from './prompts.ts';
import type { OpenSession } from './run.ts';

interface Sources {
  routed: boolean;
  checkCommand: string | undefined;
  skills: Skill[];
  /** Why each skill that could not be loaded was left out. */
  skillProblems: string[];
  personalFiles: string[];
  tools(): FunctionSpec[];
}

const maxSkillProblems = 5;
const systemNames: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macOS', win32: 'Windows', linux: 'Linux' };

/**
 * Gives a function that records what every prompt begins with. A change costs a compaction, so within one run the files
 * are read again only when the tools have changed, or the model has turned out to have less room.
 */
export function setupKeeper({ session, context }: OpenSession, sources: Sources): () => void {
  const { workspace, project, worktree } = session.state;
  const { routed, checkCommand, skills, personalFiles } = sources;
  const skillProblems = sources.skillProblems.slice(0, maxSkillProblems);
  let recorded = { tools: '', maxBytes: Infinity };
  return () => {
    const tools = sources.tools();
    const wanted = { tools: tools.map(({ name }) => name).join(), maxBytes: steadyBytes(context.budget.largest / 3) };
    if (wanted.tools === recorded.tools && wanted.maxBytes >= recorded.maxBytes) return;
    recorded = wanted;
    const files = sessionInstructions(workspace, personalFiles, wanted.maxBytes);
    const about = [
      `Workspace: ${workspace} on ${systemNames[process.platform] ?? process.platform}. The shell is ${shellName()}.`,
      worktree &&
        `It is a git worktree of your own, on the branch ${worktree.branch}. The user decides when its work goes back to ${project}, so leave that folder alone.`,
      checkCommand && `Before your answer is given, Belay runs this check: ${checkCommand}`,
      ...files.map(({ text }) => text),
      describeSkills(skills),
      ...skillProblems.map((problem) => `[${problem}]`),
    ];
    const explores = isExploration(session.state.id);
    const setup = {
      instructions: instructions({ routed, explores }),
      tools,
      project: about.filter(Boolean).join('\n\n'),
    };
    const problems = [...files.flatMap(({ problem }) => problem ?? []), ...skillProblems];
    recordSetup(session, setup, { instruction_files: files.map(({ path }) => path), problems }, context.recordedSetup);
  };
}
