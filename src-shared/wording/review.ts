import type { CallReview } from '../api/sessions.ts';
import { listSome } from '../session/describe-changes.ts';

const namedFiles = 50;
const outputLength = 3000;

/** The review of an interrupted call in plain text, for the model and the terminal. */
export function describeReview({ known, unknown, command, changes }: CallReview): string {
  const names = (changes?.files ?? []).map(({ path, from, status, undone }) => {
    const notes = [status !== 'edited' && !from && status, undone && 'undone by the user'].filter(Boolean);
    return (from ? `${from} -> ${path}` : path) + (notes.length > 0 ? ` (${notes.join(', ')})` : '');
  });
  const output = command?.output.slice(-outputLength).toWellFormed();
  return [
    ...known.map((fact) => `Known: ${fact}`),
    ...unknown.map((gap) => `Not known: ${gap}`),
    ...(names.length > 0 ? [`Changed: ${listSome(names, namedFiles)}`] : []),
    ...(command?.survivors ?? []).map(({ pid, command: line }) => `Still running: ${pid} ${line}`),
    ...(output ? [`Output so far:\n${output}`] : []),
  ].join('\n');
}

function describeInterrupted(reviewed: CallReview): string {
  const { call, file, command, changes } = reviewed;
  const diffTitle =
    file?.verdict === 'changed_since' ? 'How the file differs from before the call' : 'The intended change';
  return [
    'A call was interrupted, and its outcome is unknown.',
    `Attempted: ${call.data.tool} ${call.data.target}`,
    ...(file?.diff || command ? [] : [JSON.stringify(reviewed.arguments, null, 2)]),
    describeReview(reviewed),
    ...(changes?.files ?? []).flatMap(({ diff }) => diff?.trimEnd() ?? []),
    ...(file?.diff ? [`${diffTitle}:\n${file.diff.trimEnd()}`] : []),
  ].join('\n');
}

export function describeEvidence({ reviews, cause }: { reviews: CallReview[]; cause?: string }): string {
  return [cause ?? [], reviews.map(describeInterrupted)].flat().join('\n\n');
}
