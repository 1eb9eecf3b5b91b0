import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { decodeText } from '../../platform/encoding.ts';
import { mask, type Secrets } from '../../platform/secrets.ts';
import { hasOmissionMarker } from '../../platform/text.ts';

/** A comment can only be standing in for code if some code went away. */
const minRemovedLines = 3;
const commentStart = /^\s*(\/\/+|#+|\{?\/\*+|<!--|--|;+|%+|[[(]|(?=\.\.\.\s|…))/;
const subject = '(code|file|content|functions?|methods?|class(es)?|imports?|implementation|lines|logic|tests|module)';
const standIns = [
  /(^|\s)(\.\.\.|…)(?!\w)/.source.concat('.*\\b(rest|remaining|existing|previous|original|other|same|unchanged)\\b'),
  '^\\W*(the )?(rest of|remaining|existing|previous|original|other|same|unchanged)\\b.*(\\.\\.\\.|…)\\W*$',
  `^\\W*(the )?(rest|remainder) of (the |your )?(\\w+ )?${subject}( (goes )?here)?\\W*$`,
  `^\\W*(keep )?(the )?(existing|remaining|previous|original) ${subject}( (goes )?here)?\\W*$`,
  `\\b(rest|remainder|remaining|other|else|above|below|${subject})\\b.*\\b(unchanged|as before|omitted|(stays?|remains?) the same)\\W*$`,
  '^\\W*(unchanged|same as before|no changes( here)?)\\W*$|\\bfor brevity\\b',
];
const standIn = new RegExp(standIns.join('|'), 'i');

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

/** A match inside a masked secret would spoil it unseen, and what is left of it would no longer be masked. */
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
