import { fitToBudget } from '../context/fit.ts';
import { byteLength } from '../platform/text.ts';
import type { Run } from './run.ts';

/** Recalled pages are a guess, so they may not bring the next compaction near. */
const recallUpToShare = 0.55;

/** Brings the models' view up to date and within its budget. */
export async function updateView(run: Run): Promise<void> {
  const { session, context, generator } = run;
  const servers = session.secrets.redact(run.servers());
  if (servers && servers !== context.lastingNotices.get('servers'))
    session.append('notice', { topic: 'servers', text: servers });
  fitToBudget(session, context, generator.windowTokens);
  await addRecalledPages(run);
}

/** At a new request or a compaction, brings back what earlier requests found out about this one. */
async function addRecalledPages({ session, context, memory }: Run): Promise<void> {
  const { requests, seq } = session.state;
  const request = requests.find(({ state }) => state === 'active');
  const entries = context.transcript.entries;
  const latest = entries.findLast(({ kind }) => kind === 'request' || kind === 'exchange');
  const isDue = latest?.kind === 'request' || context.compactedThrough === seq - 1;
  if (!request || request === requests[0] || context.compactedThrough === 0 || !isDue) return;

  const pages = await memory.relevantPages(request.text, Math.min(request.seq, context.compactedThrough));
  const text = pages
    .map((page) => `[Recalled #${page.seq}, ${page.title}. A past record, not the current state.]\n${page.text}`)
    .join('\n\n');
  const isNew = !entries.some((entry) => entry.text === text);
  if (text && isNew && context.bytes + byteLength(text) < context.budget.model * recallUpToShare) {
    session.append('notice', { topic: 'recalled', text });
  }
}
