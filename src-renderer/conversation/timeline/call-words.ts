import { count } from '#shared/format.ts';
import type { Call, CallState } from '#shared/session/calls.ts';

// How the timeline words a call. A tool that is not named here is shown by its name and target.

type Verbs = [plain: string, doing: string, done: string];
// Maps, because the name of a call that was not run is whatever the model made up.
const verbsByTool = new Map<string, Verbs>([
  ['read', ['read', 'Reading', 'Read']],
  ['write', ['write', 'Writing', 'Wrote']],
  ['edit', ['edit', 'Editing', 'Edited']],
  ['grep', ['search for', 'Searching for', 'Searched for']],
  ['glob', ['list', 'Listing', 'Listed']],
  ['recall', ['recall', 'Recalling', 'Recalled']],
  ['fetch', ['fetch', 'Fetching', 'Fetched']],
  ['explore', ['explore', 'Exploring', 'Explored']],
  ['note', ['update its note', 'Updating its note', 'Updated its note']],
  ['question', ['ask', 'Asking', 'Asked']],
  ['plan', ['offer a plan', 'Offering a plan', 'Offered a plan']],
  ['skill', ['load the skill', 'Loading the skill', 'Loaded the skill']],
  ['mcp_search', ['find tools for', 'Finding tools for', 'Found tools for']],
  ['browser', ['use the page:', 'Using the page:', 'Used the page:']],
  ['process', ['manage jobs:', 'Managing jobs:', 'Managed jobs:']],
]);
const stateLabels: Partial<Record<CallState, string>> = {
  approval: 'Needs approval',
  approved: 'Allowed',
  still_running: 'Still running',
  waiting: 'Waiting for input',
  declined: 'Declined',
  refused: 'Refused',
  stopped: 'Stopped',
  not_run: 'Not run',
  unknown: 'Outcome unknown',
};
/** The tools that only look, and what a group of their calls counts. */
const lookNouns = new Map<string, [one: string, many: string]>([
  ['read', ['read', 'reads']],
  ['grep', ['search', 'searches']],
  ['mcp_search', ['search', 'searches']],
  ['glob', ['listing', 'listings']],
  ['recall', ['recall', 'recalls']],
]);

export function isLook({ tool }: Call): boolean {
  return lookNouns.has(tool);
}

/** The words before the target. They carry the state, so that it never rests on colour alone. */
export function verbOf(call: Call, state: CallState): string {
  const [plain, doing, done] = verbsOf(call);
  if (state === 'failed') return call.tool === 'bash' ? 'Failed' : `Could not ${plain}`;
  return stateLabels[state] ?? (state === 'running' ? doing : done);
}

/** Such as "Reading", for a call of which only the tool is known. */
export function doingWords(tool: string): string {
  return verbsByTool.get(tool)?.[1] ?? 'Running';
}

function verbsOf({ tool, effect, started, result, state }: Call): Verbs {
  if (tool !== 'bash') return verbsByTool.get(tool) ?? ['call', 'Calling', 'Called'];
  if (started?.data.check) return ['check with', 'Checking with', 'Checked with'];
  if (result?.job) return ['start', 'Starting', `${state === 'ran' ? 'Ran' : 'Started'} in the background`];
  if (effect === 'input') return ['type', 'Typing', 'Typed'];
  return effect === 'none' ? ['wait for', 'Waiting for', 'Waited for'] : ['run', 'Running', 'Ran'];
}

/** Such as "3 reads, 1 search". */
export function countLooks(calls: Call[]): string {
  const groups = Map.groupBy(calls, ({ tool }) => lookNouns.get(tool)?.[1]);
  return [...groups.values()]
    .map((group) => count(group.length, ...(lookNouns.get(group[0]?.tool ?? '') ?? ['call', 'calls'])))
    .join(', ');
}

/** `cd /home/me/shop/web && npm test` is `npm test` in `web`. A folder outside the workspace is not played down. */
export function withoutCd(text: string, workspace: string): { command: string; folder?: string } {
  // `cd "a b" && `, `cd 'a b' && ` or `cd a && `, with nothing that the shell would expand
  const [start = '', double, single, bare, joint] =
    /^\s*cd\s+(?:"([^"$`]+)"|'([^']+)'|([^\s"'$`;&|<>()~*?]+))\s*(&&|;|\n)\s*(?=[^\s&|;])/.exec(text) ?? [];
  const path = (double ?? single ?? bare)?.replaceAll('\\', '/');
  const root = `${workspace.replaceAll('\\', '/')}/`;
  if (!path || !`${path}/`.startsWith(root) || path.split('/').includes('..')) return { command: text };
  const folder = path.slice(root.length).replace(/\/+$/, '') || undefined;
  // Without `&&`, the rest runs even if there is no such folder.
  return folder && joint !== '&&' ? { command: text } : { command: text.slice(start.length), folder };
}
