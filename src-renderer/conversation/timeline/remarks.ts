import type { Data, SessionEvent } from '#shared/events/index.ts';
import { count, formatBytes } from '#shared/format.ts';
import { pauseTitles } from '#shared/session/wait.ts';
import { modeOptions } from '#shared/wording/modes.ts';
import { worktreeNotes } from '#shared/wording/worktree.ts';

/** Something that Belay or the user did, told in one quiet line. */
export interface Remark {
  topic: 'info' | 'model' | 'retry' | 'router' | 'undo' | 'git' | 'pause' | 'stop' | 'error';
  text: string;
  /** Why it happened, beside the text as far as there is room. */
  cause?: string;
  /** Shown when the line is opened. */
  detail?: string;
  probabilities?: Record<string, number>;
}

const fallbackTexts: Record<Data<'router_fallback'>['action'], string | undefined> = {
  without_excerpts: 'Asked the router again, without output excerpts',
  generator: 'The model chose in place of the router',
  // The pause that follows has a row of its own.
  pause: undefined,
};
const noticeTexts: Partial<Record<Data<'notice'>['topic'], string>> = {
  instructions: 'Loaded the instructions in',
  command: 'Used the prompt in',
  server_instructions: 'Passed on what an MCP server says about its tools',
  recalled: 'Brought back earlier results that bear on this request',
  outside_changes: 'Told the agent about files that changed outside its calls',
  loop: 'Warned the agent that it is repeating itself',
  limit: 'Warned the agent that a limit is near',
  refused_images: 'The server refused an image, so it was left out',
  no_images: 'The model takes no images, so they were left out',
  check: 'The check did not pass, so the agent went back to work',
};

export function modelRemark(model: string): Remark {
  return { topic: 'model', text: `The model is now ${model}` };
}

export function remarkOn(event: SessionEvent): Remark | undefined {
  switch (event.kind) {
    case 'retry': {
      const { delay_ms, message } = event.data;
      const text = delay_ms ? `Trying again after ${Math.ceil(delay_ms / 1000)} s` : 'Trying again';
      // The line is short, so `The model server at example.org is unavailable` loses its address.
      const cause = message.replace(/^(The [\w ]+?) at \S+/, '$1');
      return { topic: 'retry', text, cause, detail: message };
    }
    case 'repair':
      return {
        topic: 'retry',
        text: 'A reply could not be used, so it was asked for again',
        cause: event.data.problem,
        detail: event.data.problem,
      };
    case 'router_fallback': {
      const text = fallbackTexts[event.data.action];
      return text ? { topic: 'router', text, detail: event.data.cause } : undefined;
    }
    case 'review': {
      const { verdict, probabilities } = event.data;
      if (verdict !== 'work_required') return undefined;
      return { topic: 'router', text: 'The completion review found work left to do', probabilities };
    }
    case 'selection': {
      const { by, choice } = event.data;
      if (by !== 'user') return undefined;
      return { topic: 'router', text: choice === 'any' ? 'You let the model choose' : `You picked ${choice}` };
    }
    case 'budget': {
      const { reason, model } = event.data;
      if (reason === 'configured') return undefined;
      const size = formatBytes(model);
      const text = reason === 'grown' ? `grew to ${size} to fit the work` : `shrank to ${size} to fit the model`;
      return { topic: 'info', text: `The context budget ${text}` };
    }
    case 'setup': {
      const { problems = [] } = event.data;
      const text = 'The model does not get all of your instructions';
      return problems.length > 0
        ? { topic: 'error', text, cause: problems[0], detail: problems.join('\n') }
        : undefined;
    }
    case 'notice': {
      const { topic, path, problem, text: detail } = event.data;
      if (problem) return { topic: 'error', text: problem, detail };
      const text = noticeTexts[topic];
      return text ? { topic: 'info', text: path ? `${text} ${path}` : text, detail } : undefined;
    }
    case 'undo': {
      const paths = event.data.changes.map(({ path }) => path);
      const verb = event.data.action === 'redo' || event.data.action === 'take_back' ? 'restored' : 'reverted';
      const text = `You ${verb} ${paths.length === 1 ? paths[0] : count(paths.length, 'file')}`;
      return { topic: 'undo', text, detail: paths.length > 1 ? paths.join('\n') : undefined };
    }
    case 'log_repaired': {
      const { lines, kept_as } = event.data;
      const what = lines.length > 0 ? count(lines.length, 'damaged line') : 'an incomplete last line';
      const where = lines.length > 0 ? `Lines: ${lines.join(', ')}. ` : '';
      return { topic: 'info', text: `Set aside ${what} of the log`, detail: `${where}Kept as ${kept_as}.` };
    }
    case 'final': {
      const { pause, summary: detail } = event.data;
      const text = `Paused: ${pauseTitles[pause?.reason ?? 'ask'].toLowerCase()}`;
      return { topic: 'pause', text, detail, probabilities: pause?.probabilities };
    }
    case 'error':
      return { topic: 'error', text: 'The run ended with an error', detail: event.data.message };
    case 'stopped': {
      const { jobs } = event.data;
      const left = jobs.length > 0 ? `, and left ${count(jobs.length, 'background job')} running` : '';
      return { topic: 'stop', text: `You stopped the run${left}`, detail: jobs.join('\n') };
    }
    case 'plan_approved':
      return { topic: 'info', text: 'You approved the plan' };
    case 'planning_changed':
      return {
        topic: 'info',
        text: event.data.on ? 'Planning first: nothing is changed until you approve' : 'Planning is off',
      };
    case 'mode_changed': {
      const label = modeOptions().find(({ value }) => value === event.data.mode)?.label;
      // A session's first mode is no change.
      return event.seq > 2 ? { topic: 'info', text: `You changed the mode to “${label}”` } : undefined;
    }
    case 'model_changed': {
      const { model, effort } = event.data;
      const parts = [model && `the model to ${model}`, effort && `the effort to ${effort}`].filter(Boolean);
      return { topic: 'model', text: `You set ${parts.join(' and ') || 'the model back to the default'}` };
    }
    case 'approval_decided': {
      const { rules, for_session } = event.data;
      const text = `You allowed ${rules.join(', ')} for this ${for_session ? 'session' : 'project'}`;
      return rules.length > 0 ? { topic: 'info', text } : undefined;
    }
    case 'input_answered': {
      const { server, action, arguments: values = {} } = event.data;
      const verb = { accept: 'answered', decline: 'declined', cancel: 'dismissed', withdrawn: 'did not answer' }[
        action
      ];
      const detail = Object.entries(values).map(([name, value]) => `${name}: ${value}`);
      return { topic: 'info', text: `You ${verb} a question from ${server}`, detail: detail.join('\n') || undefined };
    }
    case 'rule_revoked':
      return { topic: 'info', text: `You revoked ${event.data.rule}` };
    case 'pin_added':
      return { topic: 'info', text: 'You pinned a rule', detail: event.data.text };
    case 'pin_retired':
      return { topic: 'info', text: 'You retired pinned text' };
    case 'forked':
      return { topic: 'info', text: 'Forked here from another session' };
    case 'workspace_moved':
      return { topic: 'info', text: `The session now works in ${event.data.project ?? event.data.workspace}` };
    case 'worktree_created': {
      const { branch, problems, folder } = event.data;
      const notes = worktreeNotes(event.data);
      const detail = [...notes, `It is at ${folder}`].join('\n');
      return {
        topic: problems.length > 0 ? 'error' : 'git',
        text: `Made the worktree ${branch}`,
        cause: problems[0] ?? notes[0],
        detail,
      };
    }
    case 'git_finished': {
      const { status, summary, conflicts = [], output } = event.data;
      const detail = [summary, ...conflicts, output ?? []].flat().join('\n');
      return { topic: status === 'failed' ? 'error' : 'git', text: summary, detail };
    }
    default:
      return undefined;
  }
}
