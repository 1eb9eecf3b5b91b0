import { listSome } from '../session/describe-changes.ts';
import type { CallReview } from './sessions.ts';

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
