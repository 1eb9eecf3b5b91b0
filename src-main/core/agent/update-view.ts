import { currentRequests } from '#shared/session/intent.ts';
import { fitToBudget } from '../context/fit.ts';
import { tellSituation } from '../context/situation.ts';
import { byteLength } from '../platform/text.ts';
import type { Run } from './run.ts';

/** Recalled pages are a guess, so they may not bring the next compaction near. */
const recallUpToShare = 0.55;

/** At the start of a run, at a new request, and when the user has changed the mode. */
export async function updateSituation({ session, context, policy, sandbox, signal }: Run): Promise<void> {
  const { mode } = policy();
  if (!context.situationMayDiffer && mode === context.situation?.mode) return;
  const sandboxed = (await sandbox.status({ quick: true })).state === 'on';
  await tellSituation(session, context, { mode, sandboxed }, signal);
}

/** Brings the models' view up to date and within its budget. */
export async function updateView(run: Run): Promise<void> {
  const { session, context } = run;
  run.updateSetup();
  const servers = session.secrets.redact(run.describeMcpServers());
  if (servers && servers !== context.standing.get('servers'))
    session.append('notice', { topic: 'servers', text: servers });
  const redact = (text: string): string => session.secrets.redact(text);
  for (const [server, text] of run.toolbox.mcp?.newInstructions(context.serverInstructions, redact) ?? []) {
    session.append('notice', { topic: 'server_instructions', server, text });
  }
  fitToBudget(session, context);
  await addRecalledPages(run);
}

/** At a new request or a compaction, brings back what earlier requests found out about this one. */
async function addRecalledPages({ session, context, memory }: Run): Promise<void> {
  const { requests, seq } = session.state;
  const [request] = currentRequests(session.state);
  const entries = context.transcript.entries;
  const isDue = (request?.seq ?? 0) > (context.lastPrompt?.seq ?? 0) || context.compactedThrough === seq - 1;
  if (!request || request === requests[0] || context.compactedThrough === 0 || !isDue) return;

  const pages = await memory.relevantPages(request.text, Math.min(request.seq, context.compactedThrough));
  const text = pages
    .filter((page) => !entries.some((entry) => entry.text.includes(page.text)))
    .map((page) => `[Recalled #${page.seq}, ${page.title}. A past record, not the current state.]\n${page.text}`)
    .join('\n\n');
  if (text && context.bytes + byteLength(text) < context.budget.model * recallUpToShare) {
    session.append('notice', { topic: 'recalled', text });
  }
}
