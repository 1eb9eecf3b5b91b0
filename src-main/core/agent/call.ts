import { randomBytes } from 'node:crypto';
import { BelayError, messageOf, ToolError, toFailure } from '#shared/errors.ts';
import type { Data, JsonObject, ProposedCall, ReplyExtras } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { filesInView } from '../context/entries.ts';
import { loadNestedInstructions } from '../context/instruction-files.ts';
import { saveRequest, saveResult } from '../log/call-record.ts';
import type { Session } from '../log/session.ts';
import { mask } from '../platform/secrets.ts';
import { keepEnds, sha256 } from '../platform/text.ts';
import type { Access } from '../policy/access.ts';
import { judge } from '../policy/judge.ts';
import type { Plan, ToolContext, ToolResult } from '../tools/tool.ts';
import type { Run } from './run.ts';

/** How events name a call, once it has been planned. */
type Named = Pick<Plan, 'tool' | 'target'>;

const previewBytes = 1500;
const effects: Record<Access['kind'], Data<'tool_started'>['effect']> = {
  none: 'none',
  read: 'none',
  write: 'file',
  command: 'command',
  input: 'input',
  mcp: 'remote',
};

/** Logs calls as pending. They run as they were logged, which is masked. */
export function propose(
  session: Session,
  calls: Omit<ProposedCall, 'call_id'>[],
  text = '',
  extras?: ReplyExtras,
): ProposedCall[] {
  const identified = calls.map((call) => ({ call_id: randomBytes(8).toString('hex'), ...call }));
  return session.append('reply', { text, calls: identified, ...extras }).data.calls;
}

export function skipCall(
  session: Session,
  call: ProposedCall,
  reason: Data<'call_skipped'>['reason'],
  text: string,
  named?: Named,
): void {
  session.append('call_skipped', { ...identify(call, named), reason, text });
}

/** Takes one pending call through approval to its result, or leaves it pending with a question for the user. */
export async function makeCall(run: Run, call: ProposedCall): Promise<void> {
  const { session, progress } = run;
  const { decision } = progress;
  if (call.tool !== 'note' && JSON.stringify(call.arguments).includes(mask)) {
    return skipCall(
      session,
      call,
      'refused',
      'Not run: the arguments contain the mask of a secret, which would replace or stand for the real value. Leave that text out, and edit around it.',
    );
  }
  const plan = await planCall(run, call);
  const verdict = await judge(plan.access, run.policy());
  run.signal.throwIfAborted();
  if (verdict.kind === 'refuse') return skipCall(session, call, 'refused', verdict.reason, plan);

  // The user agreed to what they saw, and it may have been hours ago.
  const fingerprint = sha256(JSON.stringify([plan.access, plan.change]));
  if (decision && decision.fingerprint !== fingerprint) {
    return execute(
      run,
      call,
      failing(plan.target, 'Not run: the file or the directory changed while approval was awaited. Look at it again.'),
    );
  }
  if (verdict.kind === 'ask' && !decision) {
    const { reason, preview, rules } = verdict;
    session.append('approval_requested', { ...identify(call, plan), reason, preview, rules, fingerprint });
    return;
  }
  return execute(run, call, plan, { unprompted: verdict.kind === 'run' && verdict.unprompted });
}

async function planCall(run: Run, call: ProposedCall): Promise<Plan> {
  try {
    return await run.toolbox.plan(call, toolContext(run, call));
  } catch (error) {
    run.signal.throwIfAborted();
    return failing(identify(call).target, messageOf(error));
  }
}

/** Records the call, syncs, runs it and records the result. Execution is never retried. */
export async function execute(
  run: Run,
  call: ProposedCall,
  plan: Plan,
  { unprompted = false, check = false } = {},
): Promise<void> {
  const { session, context } = run;
  const { folder, secrets } = session;
  const named = identify(call, plan);
  await plan.prepare?.();
  const request = saveRequest(folder, secrets, call.call_id, named.tool, call.arguments);
  session.append('tool_started', {
    ...named,
    request,
    effect: effects[plan.access.kind],
    change: plan.change,
    check: check || undefined,
  });
  session.sync();

  const result = await plan.run({ unprompted }).catch((error): ToolResult => {
    // The server may have acted, and a model that is told of a failure would ask it again.
    const isKnown = error instanceof ToolError || plan.access.kind !== 'mcp';
    return isKnown
      ? { status: 'error', text: messageOf(error) }
      : { status: 'unknown', text: toFailure(error).message };
  });
  const { status, text: rawText, exit_code = null, ...facts } = result;
  if (status === 'unknown') throw new BelayError('UnknownOutcome', rawText);
  const text = secrets.redact(rawText);
  session.append('tool_finished', {
    ...named,
    status,
    exit_code,
    text: keepEnds(text, previewBytes),
    arguments: previewOf(call.arguments),
    artifact: saveResult(folder, secrets, call.call_id, call.arguments, {
      text,
      is_error: status === 'error',
      exit_code,
      images: facts.images,
    }),
    full_output: null,
    digest: sha256(JSON.stringify([call.arguments, facts.change]) + text).slice(0, 16),
    ...facts,
  });
  const path = (facts.read ?? facts.change)?.path;
  if (path) loadNestedInstructions(session, path, context.budget.model);
}

export function toolContext({ session, context, signal }: Run, call: ProposedCall): ToolContext {
  return {
    callId: call.call_id,
    workspace: session.state.workspace,
    folder: session.folder,
    secrets: session.secrets,
    signal,
    resultBytes: Math.floor(Math.min(50_000, context.budget.model * 0.4)),
    knownHash: (path) => context.ledger.files.get(path)?.hash,
    seqInView: (path, hash) => {
      const file = filesInView(context.transcript.entries).get(path);
      return file?.hash === hash ? file.seq : undefined;
    },
    showOutput: (output) => session.show('tool_output', output),
  };
}

/** A call that fails before it can have an effect is still a call with a start and a result. */
function failing(target: string, text: string): Plan {
  return { target, access: { kind: 'none' }, run: async () => ({ status: 'error', text }) };
}

function identify(
  { call_id, tool, arguments: input }: ProposedCall,
  plan?: Named,
): { call_id: string; tool: string; target: string } {
  const target =
    plan?.target ?? String(input.command ?? input.pattern ?? input.path ?? input.tool ?? input.query ?? '');
  return { call_id, tool: plan?.tool ?? tool, target: clip(target, 2000) };
}

function previewOf(input: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(input, (_name, value) => (typeof value === 'string' ? clip(value, 300) : value)));
}
