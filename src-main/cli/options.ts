import { isatty } from 'node:tty';
import { parseArgs } from 'node:util';
import { BelayError, messageOf } from '#shared/errors.ts';
import { type Mode, modeSchema } from '#shared/settings.ts';
import { hasTerminal } from './terminal.ts';

export const help = `Belay: a coding agent that keeps your words and records every call before it acts.

Usage
  belay [options]                    have a conversation; /help lists its commands
  belay [options] "task"             do one task; piped input is attached, or is the task (up to 20 MB)
  belay --continue ["follow-up"]     go on with this folder's latest session
  belay --session ID ["follow-up"]   go on with a session; in a script, show its saved answer; an id's start will do
  belay --list                       list sessions, this folder's first; --search WORDS filters them
  belay acp                          serve an editor over the Agent Client Protocol
  belay mcp --help                   manage MCP servers
  belay doctor                       check keys, servers, the shell, the sandbox and the data folder

Options
  --workspace PATH     the folder to work in (default: this one)
  --mode MODE          read-only, ask, edit (default) or full; the session keeps it
  --model NAME         the model, or PROVIDER/NAME for one of a saved provider; the session keeps it
  --effort LEVEL       how hard it thinks: off, minimal, low, medium, high, xhigh or max; the session keeps it
  --plan               change nothing, and end with a plan for you to approve
  --worktree           work on a new branch in a folder of its own; with --session, make a deleted one again
  --allow RULE         run this without asking, in this run, such as "npm test" (repeatable); it may
                       then leave the sandbox too, unless written "sandboxed:npm test"
  --check COMMAND      a command that must pass before the answer is given
  --attach FILE        attach a text file or an image (repeatable)
  --pin TEXT           pin a rule for the whole session (repeatable)
  --personal AGENTS    from now on, use your instructions and commands from claude,codex,cursor, or none
  --router off         let the generator pick the tools, even with a router configured
  --sandbox off        run commands on the machine itself, where they ask first
  --no-mcp             start no MCP servers
  --max-steps N        pause a request after this many steps
  --max-usd N          pause a request once it has cost this much
  --sessions-dir PATH  keep sessions in this folder
  --help, --version

For scripts
  --json               write one event a line to stdout, closed by a result with the usage and the cost
  --unattended         refuse whatever would ask, and go on
  --stdin              wait for piped input, however long it takes to begin
  --no-stdin           leave stdin unread, as in a loop that reads it too

With --session or --continue
  --approve, --deny    answer the pending approval or plan; text after --deny is the reason
  --edited FILE        with --approve, the plan as you have edited it
  --always             with --approve, save the rules that were shown for the project
  --for-session        the same, for this session alone
  --rule RULE          with either, save this in place of the rules that were shown (repeatable)
  --folder PATH        with --approve, give the sandbox this folder and keep the command inside it
  --revoke RULE        take back a rule that was given for this session (repeatable)
  --ack-interrupted    acknowledge calls whose outcome is unknown; --note TEXT tells the model what you know
  --choose TOOL        answer a router pause with a tool, or with "any" to let the generator choose
  --retire SEQ         retire a pinned request or rule (repeatable), or with "answered" all that have had their answer
  --move PATH          point the session at its workspace's new place
  --repair             repair a damaged log, keeping the original
  --compact            compact the context; needs no model
  --undo, --redo       reverse the last turn's file changes, or the last undo
  --force              with those: overwrite conflicts, and undo changes that may be yours
  --skip               with those: leave a turn that conflicts, and take the one before it
  --take-back NUMBER   with --undo: bring back what an undo or a redo overwrote; it printed the number
  --export             print the session as Markdown
  --merge ["message"]  merge the session's worktree into its base branch, committing what is uncommitted
  --bring-back         put the worktree's work into your checkout, as uncommitted changes
  --discard            remove the worktree and its work
  --confirm CODE       with those three, go ahead with what they showed

The answer goes to stdout and all else to stderr. Exit code 0 means completed; 2 means anything else.
Models are set in the app, or with LLM_API_KEY, LLM_BASE_URL and LLM_MODEL; TYPESAFE_API_KEY adds the router.
`;

export const worktreeEndings = ['merge', 'bring-back', 'discard'] as const;

const noTaskOptions = [
  'list',
  'search',
  'compact',
  'undo',
  'redo',
  'export',
  'approve',
  'choose',
  'bring-back',
  'discard',
];
/** The text after `--deny` is a reason, and after `--merge` a commit's message. */
const noMessageOptions = [...noTaskOptions, 'deny', 'merge'];

const flag = { type: 'boolean' } as const;
const text = { type: 'string' } as const;
const texts = { type: 'string', multiple: true } as const;
const sessionOptions = {
  approve: flag,
  deny: flag,
  always: flag,
  'for-session': flag,
  rule: texts,
  folder: text,
  revoke: texts,
  edited: text,
  'ack-interrupted': flag,
  note: text,
  choose: text,
  retire: texts,
  move: text,
  repair: flag,
  compact: flag,
  undo: flag,
  redo: flag,
  force: flag,
  skip: flag,
  'take-back': text,
  export: flag,
  merge: flag,
  'bring-back': flag,
  discard: flag,
  confirm: text,
};
const config = {
  allowPositionals: true,
  options: {
    ...sessionOptions,
    session: text,
    continue: flag,
    list: flag,
    search: text,
    workspace: text,
    mode: text,
    model: text,
    effort: text,
    plan: flag,
    worktree: flag,
    allow: texts,
    check: text,
    attach: texts,
    pin: texts,
    personal: text,
    router: text,
    sandbox: text,
    'no-mcp': flag,
    unattended: flag,
    'max-steps': text,
    'max-usd': text,
    stdin: flag,
    'no-stdin': flag,
    json: flag,
    'sessions-dir': text,
    help: { type: 'boolean', short: 'h' },
    version: flag,
  },
} as const;

export type Options = Omit<ReturnType<typeof parseArgs<typeof config>>['values'], 'mode'> & {
  mode?: Mode;
  task: string;
  /** Piped input has been read to its end. */
  wasPiped?: boolean;
};

export function parseOptions(args: string[]): Options {
  try {
    const { values, positionals } = parseArgs({ ...config, args });
    const options = { ...values, mode: modeSchema.safeParse(values.mode).data, task: positionals.join(' ') };
    const problem =
      values.mode !== options.mode ? `--mode is one of ${modeSchema.options.join(', ')}` : findConflict(options);
    if (problem) throw new Error(problem);
    return options;
  } catch (error) {
    throw new BelayError('BadRequest', `${messageOf(error)}. See belay --help.`);
  }
}

/** After `git show | belay "…"` the keyboard is free again. With `--json`, a program has piped it and expects no question. */
export function canAsk({ unattended, stdin, json, wasPiped }: Options): boolean {
  if (unattended || !isatty(2)) return false;
  return isatty(0) ? !stdin : Boolean(wasPiped) && !json && hasTerminal();
}

/** `belay`, `belay --continue` or `belay --session ID`, with options that only say how to work. */
export function isConversation(options: Options): boolean {
  const isOneCommand = hasAny(options, ['attach', 'personal', 'json', ...Object.keys(sessionOptions)]);
  return !options.task && !isOneCommand && canAsk(options) && isatty(1);
}

/** An action on a session, such as `--repair`, has no task for the input to stand in for. */
export function takesPipedInput(options: Options): boolean {
  const isAction = !options.task && !options.stdin && hasAny(options, Object.keys(sessionOptions));
  return !isAction && !hasAny(options, [...noMessageOptions, 'no-stdin']);
}

function hasAny(options: Options, names: string[]): boolean {
  return names.some((name) => name in options);
}

function findConflict(options: Options): string | undefined {
  const given = (...names: string[]): string[] => names.filter((name) => name in options).map((name) => `--${name}`);
  const [needsSession] = given(...Object.keys(sessionOptions));
  const takesNoTask = given(...noTaskOptions);
  const actions = given('list', 'compact', 'undo', 'redo', 'export', 'approve', 'deny', 'choose', ...worktreeEndings);
  if (needsSession && !options.session && !options.continue) return `${needsSession} needs --session or --continue`;
  if (options.session === '') return '--session needs an id';
  if (options.session && options.continue) return '--session and --continue do not go together';
  const [sendsNoMessage] = given(...noMessageOptions, 'no-stdin');
  if (options.stdin && sendsNoMessage) return `--stdin and ${sendsNoMessage} do not go together`;
  if (!/^0*[1-9]\d{0,8}$/.test(options['max-steps'] ?? '1')) return '--max-steps takes a whole number above 0';
  const maxUsd = Number(options['max-usd'] ?? 1);
  if (!(maxUsd > 0 && Number.isFinite(maxUsd))) return '--max-usd takes an amount above 0, such as 0.50';
  if (actions.length > 1) return `${actions.join(' and ')} do not go together`;
  if (takesNoTask.length > 0 && (options.task || options.attach)) return `${takesNoTask[0]} takes no task`;
  const onConflict = given('force', 'skip', 'take-back');
  if (onConflict.length > 1) return `${onConflict.join(' and ')} do not go together`;
  if (onConflict.length > 0 && !options.undo && !options.redo) return `${onConflict[0]} needs --undo or --redo`;
  if (options.confirm && given(...worktreeEndings).length === 0)
    return '--confirm needs --merge, --bring-back or --discard';
  const [grant] = given('always', 'for-session', 'folder');
  if (grant && !options.approve) return `${grant} needs --approve`;
  if (options.always && options['for-session']) return '--always and --for-session do not go together';
  if (options.rule && !options.always && !options['for-session']) return '--rule needs --always or --for-session';
  if (options.rule && options.folder) return '--rule and --folder do not go together';
  if (options.edited && !options.approve) return '--edited needs --approve';
  if (options.plan && options.approve) return '--plan and --approve do not go together';
  if (options.note !== undefined && !options['ack-interrupted']) return '--note needs --ack-interrupted';
  if (options.retire?.some((seq) => !/^(\d+|answered)$/.test(seq)))
    return '--retire takes the number of a request or rule, or "answered"';
  if (options.sandbox !== undefined && options.sandbox !== 'off') return '--sandbox takes only "off"';
  if (options.router !== undefined && options.router !== 'off') return '--router takes only "off"';
  return undefined;
}
