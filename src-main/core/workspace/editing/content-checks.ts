import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { decodeText } from '../../platform/encoding.ts';
import { mask, type Secrets } from '../../platform/secrets.ts';
import { hasOmissionMarker } from '../../platform/text.ts';

/** A comment can only be standing in for code if some code went away. */
const minRemovedLines = 3;
/** `//`, `#`, `/*`, `<!--`, `--`, `;`, `%`, an opening bracket, or a bare `...` */
const commentStart = /^\s*(\/\/+|#+|\{?\/\*+|<!--|--|;+|%+|[[(]|(?=\.\.\.\s|…))/;
const subject = '(code|file|content|functions?|methods?|class(es)?|imports?|implementation|lines|logic|tests|module)';
const standIns = [
  // ... rest of the handlers
  /(^|\s)(\.\.\.|…)(?!\w)/.source.concat('.*\\b(rest|remaining|existing|previous|original|other|same|unchanged)\\b'),
  // existing code ...
  '^\\W*(the )?(rest of|remaining|existing|previous|original|other|same|unchanged)\\b.*(\\.\\.\\.|…)\\W*$',
  // rest of your code goes here
  `^\\W*(the )?(rest|remainder) of (the |your )?(\\w+ )?${subject}( (goes )?here)?\\W*$`,
  // keep existing imports
  `^\\W*(keep )?(the )?(existing|remaining|previous|original) ${subject}( (goes )?here)?\\W*$`,
  // other methods stay the same
  `\\b(rest|remainder|remaining|other|else|above|below|${subject})\\b.*\\b(unchanged|as before|omitted|(stays?|remains?) the same)\\W*$`,
  // same as before, or: left out for brevity
  '^\\W*(unchanged|same as before|no changes( here)?)\\W*$|\\bfor brevity\\b',
];
const standIn = new RegExp(standIns.join('|'), 'i');
/** `12|` from `read`, `    12<tab>` from `cat -n` or `nl`, and `12→` from other agents. */
const linePrefix = /^\s*(\d+)(?:[|→]|(?<=^ [ \d]{5})\t)(.*)/s;

/** Refuses text that holds something Belay showed the model in place of real content. */
export function checkForMarkers(before: string, fresh: string): void {
  if (fresh.includes(mask) && !before.includes(mask)) {
    throw new ToolError('Not written: the mask would replace a real secret. Use edit on text that leaves it out.');
  }
  if (hasOmissionMarker(fresh) && !hasOmissionMarker(before)) {
    throw new ToolError('Not written: the text holds an omission marker. Use edit on just the lines that change.');
  }
  if (!fresh.isWellFormed()) throw new ToolError('Not written: the text holds half of a surrogate pair.');
}

/** Refuses text that still has the number which was shown before each line. */
export function checkForLinePrefixes(before: string, fresh: string, after: string): void {
  const lines = fresh.split(/\r?\n/).filter((line) => line.trim());
  const prefixed = lines.flatMap((line) => {
    const [, number, rest] = linePrefix.exec(line) ?? [];
    return number ? { number: Number(number), rest } : [];
  });
  if (prefixed.length === 0) return;
  const old = before.split(/\r?\n/);
  const repeatsOldLine = prefixed.some(({ number, rest }) => rest?.trim() && old[number - 1] === rest);
  // In a table such as `id|name`, `1|Ann`, `2|Bo` the numbers are data: the other lines have bars too.
  const hasPrefix = (line: string): boolean => linePrefix.test(line);
  const isTable = old.some(hasPrefix) || (!hasPrefix(lines[0] ?? '') && lines.every((line) => line.includes('|')));
  const countsUp = prefixed.some(({ number }, index) => prefixed[index + 1]?.number === number + 1);
  // `2|port=8` for the line `port=1`, unlike the expression `2|4`.
  const resemblesOldLine = prefixed.some(({ number, rest }) => rest && old[number - 1]?.startsWith(rest.slice(0, 3)));
  // A file of one line has nothing to count up to.
  const isOnlyLine =
    lines.length === 1 && prefixed[0]?.number === 1 && /\p{L}/u.test(fresh) && after.trim() === fresh.trim();
  const isListing = prefixed.length * 2 > lines.length && (countsUp || resemblesOldLine || isOnlyLine);
  if (!repeatsOldLine && (!isListing || isTable)) return;
  throw new ToolError(
    'Not written: lines begin with numbers like the "N|" prefixes that read adds. Leave them out. If they really are data, use a command.',
  );
}

/** Refuses a change that swaps real lines for a comment such as "rest of the file unchanged". */
export function checkForStandIns(before: string, fresh: string, removedLines: number): void {
  if (removedLines < minRemovedLines) return;
  const found = fresh
    .split('\n')
    .find(
      (line) => line.length < 200 && commentStart.test(line) && standIn.test(line) && !before.includes(line.trim()),
    );
  if (!found) return;
  throw new ToolError(
    `Not written: "${oneLine(found, 100)}" stands in for text that would be lost. Use edit on just the lines that change.`,
  );
}

/** A match inside a masked secret would corrupt it unseen, and what is left of it would no longer be masked. */
export function checkSecretsSurvive(before: Buffer, after: Buffer, secrets: Secrets): void {
  const masks = (bytes: Buffer): number => secrets.redact(decodeText(bytes)).split(mask).length - 1;
  const had = masks(before);
  if (had > 0 && masks(after) < had) {
    throw new ToolError('Not written: old_str matches inside a masked secret. Add surrounding text to avoid it.');
  }
}

export function checkAscii(name: string, fresh: string): void {
  if (!/\P{ASCII}/u.test(fresh)) return;
  throw new ToolError(
    `Not written: ${name} is not UTF-8 and its encoding is unknown. Use edit with ASCII text only, or convert the file with a command.`,
  );
}
