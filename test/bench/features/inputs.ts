import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { seededRandom } from '../../support/random.ts';
import { scratch } from '../../support/scratch.ts';
import { recordSession, repeatSession, type Saved } from '../window/fixtures.ts';

const { pick } = seededRandom(7);
const vocabulary = 'anchor belay crag descent edge flake grip harness jug knot ledge pitch rope sling traverse'.split(
  ' ',
);
const phrases = Array.from({ length: 997 }, () => Array.from({ length: 9 }, () => pick(vocabulary)).join(' '));

export const numbers = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
export const phrase = (number: number) => phrases[number % phrases.length];
const joined = (count: number, make: (number: number) => string) => numbers(count).map(make).join('');

/** Numbered pieces, until there are this many kilobytes of them. */
function filled(kb: number, piece: (number: number) => string) {
  let text = '';
  for (let number = 1; text.length < kb * 1000; number++) text += piece(number);
  return text;
}

export const logText = (kb: number) => filled(kb, (number) => `${number} INFO ${phrase(number)}\n`);

export const markdown = (kb: number) =>
  filled(
    kb,
    (number) => `## Part ${number}\n\nThe **${phrase(number)}** is in \`src/${number}.ts\`. ${phrase(number + 1)}.

${joined(5, (item) => `- ${phrase(number + item)}\n`)}
| Name | Use |\n|---|---|\n${joined(4, (row) => `| ${row} | ${phrase(number * row)} |\n`)}
\`\`\`ts\n${joined(8, (line) => `const line${line} = '${phrase(number + line)}';\n`)}\`\`\`\n\n`,
  );

/** As a manual on one page: half of it is sections, and half is an index in one table. */
export function manualPage(kb: number) {
  const sections = filled(
    kb / 2,
    (number) => `<h2 id="s${number}">Part ${number}<a href="#s${number}">¶</a></h2>
<p>${phrase(number)} <a href="/topic/${number}">topic ${number}</a> <em>${phrase(number + 1)}</em></p>
<ul>${joined(4, (item) => `<li><code>item${item}</code> ${phrase(number + item)}</li>\n`)}</ul>
<pre><code>${joined(4, (line) => `<span class="k">let</span> ${phrase(number * line)};\n`)}</code></pre>\n`,
  );
  const rows = filled(kb / 2, (number) => `<tr><td><a href="/name/${number}">name${number}</a><td>${phrase(number)}\n`);
  return `<!doctype html><title>Manual</title><main>${sections}<table>${rows}</table><p>The last words.</p></main>`;
}

export const ordersPage = (count: number) =>
  `<!doctype html><title>Orders</title><p role="status"></p><table>${joined(
    count,
    (number) => `<tr><td>${number}<td>${phrase(number)}<td><button>Ship ${number}</button>`,
  )}</table><script>onclick = ({ target }) => (document.querySelector('p').textContent = target.textContent + ' is done')</script>`;

export const sourcePath = (number: number) => `src/part-${Math.floor(number / 100)}/file-${number}.ts`;
export const sources = (count: number) =>
  Object.fromEntries(numbers(count).map((number) => [sourcePath(number), `export const name${number} = 1;\n`]));

let recorded: Promise<Saved> | undefined;

/** A session of this many steps, which is a multiple of 1,000, and how many of them are edits. */
export async function longSession(steps: number) {
  recorded ??= recordSession(scratch(), 'A usual session', 5, 200);
  const session = repeatSession(await recorded, 'A long session', steps / 1000);
  const home = scratch();
  mkdirSync(join(home, 'sessions'));
  renameSync(join(session.home, 'sessions', session.id), join(home, 'sessions', session.id));
  const log = readFileSync(join(home, 'sessions', session.id, 'events.jsonl'), 'utf8');
  const events = log
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const edits = events.filter(({ kind, data }) => kind === 'tool_finished' && data.tool === 'edit').length;
  return { ...session, home, edits, workspace: events[0].data.workspace };
}
