import type { ConsoleEntry } from '#shared/api/preview.ts';
import { count, formatBytes } from '#shared/format.ts';
import type { CallContext, ToolResult } from '../log/call.ts';
import { lineEdits } from '../platform/line-diff.ts';
import { keepEnds, omitted } from '../platform/text.ts';
import type { Page } from './page.ts';

/** What a result shows of the page. `changes` are those of the outline since it was last read. */
export type View = 'outline' | 'changes' | 'screenshot' | 'console';

const maxResultBytes = 16_000;
const maxProblems = 10;

/** The page for the model, once it has settled. Every view ends with the new errors and failed requests. */
export async function report(page: Page, view: View, context: CallContext): Promise<ToolResult> {
  const { callId, folder, signal, secrets } = context;
  await page.settle(signal);
  const { url, size, isLoading, problem } = page.state;
  const lines = [`Page: ${url} (${size === 'fit' ? "the pane's" : size} width${isLoading ? ', still loading' : ''})`];
  let images: ToolResult['images'];
  if (problem) lines.push(`${problem} Use open to load it again.`);
  else if (view === 'console') lines.push(...page.console.entries.map(entryLine));
  else if (view === 'screenshot') {
    const png = await page.screenshot();
    if (png) {
      const artifact = folder.writeArtifact(`${callId}.png`, png);
      images = [{ name: 'screenshot.png', mime: 'image/png', bytes: png.length, artifact }];
      lines.push(`Screenshot, ${formatBytes(png.length)}.`);
    } else lines.push('No screenshot, because the page shows a secret. Its outline:', await outlineOf(page, 'outline'));
  } else lines.push(await outlineOf(page, view));

  const problems = page.console.takeProblems();
  if (view === 'console' && !problem) lines.push(...(lines.length === 1 ? ['The console is empty.'] : []));
  else if (problems.length === 0) lines.push('No new console errors or failed requests.');
  else lines.push('New in the console:', ...problems.slice(0, maxProblems).map(entryLine));
  if (view !== 'console' && problems.length > maxProblems)
    lines.push(omitted(count(problems.length - maxProblems, 'entry', 'entries'), 'use console'));

  const whole = secrets.redact(lines.join('\n'));
  const text = keepEnds(whole, Math.min(maxResultBytes, context.resultBytes), 'recall has the whole result');
  return {
    status: problem ? 'error' : 'ok',
    text,
    ...(images && { images }),
    ...(text !== whole && { full_output: folder.writeArtifact(`${callId}.txt`, whole) }),
  };
}

async function outlineOf({ outline }: Page, view: View): Promise<string> {
  const before = outline.lines;
  const { title, lines } = await outline.read();
  const whole = [`Title: ${JSON.stringify(title)}`, ...(lines.length > 0 ? lines : ['(The page shows nothing.)'])];
  if (view === 'outline' || !before) return whole.join('\n');
  const changes = lineEdits(before, lines).flatMap(({ start, end, lines: added }) => [
    ...before.slice(start, end).map((line) => `- ${line}`),
    ...added.map((line) => `+ ${line}`),
  ]);
  if (changes.length === 0) return 'The outline has not changed.';
  return (changes.length < lines.length ? ['Changes in the outline:', ...changes] : whole).join('\n');
}

function entryLine({ level, text, times }: ConsoleEntry): string {
  return `${level}${times > 1 ? ` (${times} times)` : ''}: ${text.replaceAll('\n', '\n  ')}`;
}
