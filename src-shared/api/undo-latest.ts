import { BelayError } from '../errors.ts';
import { oneLine } from '../format.ts';
import { printable } from '../session/describe-changes.ts';
import type { UndoFile } from './changes.ts';
import type { CoreMethod, Input, Output } from './table.ts';

interface Api {
  call<Name extends CoreMethod>(method: Name, input: Input<Name>): Promise<Output<Name>>;
}

interface UndoReport {
  status: 'completed' | 'needs_input';
  summary: string;
  footer: string[];
}

interface Choice {
  redo?: boolean;
  force?: boolean;
  skip?: boolean;
  takeBack?: string;
}

/** What came of reversing one turn, or one earlier undo. */
interface Attempt {
  lines: string[];
  /** It got somewhere, or had nothing left to do. */
  isDone: boolean;
  isWhole: boolean;
  mayForce: boolean;
  overwrote: boolean;
}

/** `/undo` or `/redo`, with what the user typed after it. Gives what to show them. */
export async function undoCommand(api: Api, id: string, name: 'undo' | 'redo', given: string): Promise<string> {
  const takeBack = /^--take-back\s+(\S+)$/.exec(given)?.[1];
  const choice = { redo: name === 'redo', force: given === '--force', skip: given === '--skip', takeBack };
  if (given && !choice.force && !choice.skip && !takeBack) {
    throw new BelayError('BadRequest', 'This takes one of --force, --skip and --take-back NUMBER.');
  }
  const { summary, footer } = await undoLatest(api, id, choice, (action) => `/${action}`);
  return [summary, ...footer].join('\n');
}

/**
 * Undoes the latest turn that still has changes, or redoes the one that was undone last. A turn of which nothing can be
 * reversed is reported and passed over, but one that `force` would settle only with `skip`. `force` overwrites conflicts,
 * and includes changes that may be the user's. `takeBack` names an earlier undo or redo to reverse in place of a turn.
 * `spell` gives the command for `undo` or `redo`, as the user would type it.
 */
export async function undoLatest(
  api: Api,
  id: string,
  choice: Choice,
  spell = (action: string): string => `belay --session ${id} --${action}`,
): Promise<UndoReport> {
  const { attempts, maySkip } =
    choice.takeBack === undefined
      ? await attemptTurns(api, id, choice)
      : { attempts: [await attemptTakeBack(api, id, choice.takeBack)], maySkip: false };
  const action = choice.redo ? 'redo' : 'undo';
  const lines = attempts.flatMap((one) => one.lines);
  const footer: string[] = [];
  // Forcing would start again at the turn that was skipped.
  if (attempts.some(({ mayForce }) => mayForce) && !(choice.skip && attempts.length > 1))
    footer.push(`To overwrite those files whole, which can be taken back: ${spell(action)} --force`);
  if (maySkip) footer.push(`To leave this turn and ${action} another: ${spell(action)} --skip`);
  if (attempts.some(({ overwrote }) => overwrote)) {
    const number = Math.max(...(await api.call('changes.list', { id })).undos.map(({ seq }) => seq));
    // Not in the footer, which a script does not get.
    lines.push(`To get back what was overwritten, now or later: ${spell('undo')} --take-back ${number}`);
  }
  return {
    status: attempts.every(({ isWhole }) => isWhole) ? 'completed' : 'needs_input',
    summary: lines.map(printable).join('\n'),
    footer,
  };
}

async function attemptTurns(
  api: Api,
  id: string,
  { redo = false, force = false, skip = false }: Choice,
): Promise<{ attempts: Attempt[]; maySkip: boolean }> {
  const { turns, notCovered } = await api.call('changes.list', { id });
  const candidates = redo
    ? turns.filter(({ undoneAt }) => undoneAt).sort((a, b) => (b.undoneAt ?? 0) - (a.undoneAt ?? 0))
    : turns.filter(({ files }) => files.some(({ undone }) => !undone)).reverse();
  if (!candidates[0]) {
    throw new BelayError(
      'NotFound',
      [`There are no file changes to ${redo ? 'redo' : 'undo'}.`, ...notCovered].join(' '),
    );
  }

  const opening = redo ? [] : await notCoveredAfter(api, id, candidates[0].turn);
  const attempts: Attempt[] = [];
  for (const [index, { turn, request }] of candidates.entries()) {
    const made = await attempt(api, { id, turn, redo }, force);
    if (opening.length + index > 0) made.lines.unshift('', `Going on to “${oneLine(request, 60)}”:`);
    if (index === 0) made.lines.unshift(...opening);
    attempts.push(made);
    if (made.isDone) break;
    if (made.mayForce && !skip) return { attempts, maySkip: index < candidates.length - 1 };
  }
  return { attempts, maySkip: false };
}

async function attemptTakeBack(api: Api, id: string, number: string): Promise<Attempt> {
  const { undos } = await api.call('changes.list', { id });
  const past = undos.find(({ seq }) => String(seq) === number);
  if (past) return attempt(api, { id, takeBack: past.seq }, true);
  const numbers = undos.filter(({ overwrote }) => overwrote).map(({ seq }) => seq);
  const hint = numbers.length > 0 ? ` Those that overwrote something are ${numbers.join(', ')}.` : '';
  throw new BelayError('NotFound', `No undo or redo has the number ${oneLine(number, 20)}.${hint}`);
}

async function attempt(api: Api, target: Input<'undo.preview'>, force: boolean): Promise<Attempt> {
  const { files, notCovered } = await api.call('undo.preview', target);
  const costs = new Map(files.filter(({ isConflict }) => isConflict).map(({ path, message }) => [path, message]));
  const unsure = files.filter((file) => file.unsure);
  const atRisk = new Set([...costs.keys(), ...unsure.map(({ path }) => path)]);
  const forced = force ? files.map(({ path }) => path) : [];
  const request = { ...target, overwrite: forced, include: forced };
  const planned = force && atRisk.size > 0 ? (await api.call('undo.preview', request)).files : files;
  const { restored, skipped } = await api.call('undo.apply', request);
  const actions = new Map(planned.map(({ path, action }) => [path, action]));
  const kept = force ? [] : unsure.filter(({ action }) => action !== 'leave');
  return {
    lines: [
      ...restored.map((path) => describeDone(path, actions.get(path), costs.get(path))),
      ...skipped.map(({ path, message }) => `Left ${path} alone. ${message}`),
      ...kept.map(({ path }) => `Kept the changes to ${path} that may be yours.`),
      ...(restored.length + skipped.length === 0 ? ['The files were like that already.'] : []),
      ...notCovered,
    ],
    isDone: restored.length > 0 || skipped.length === 0,
    isWhole: skipped.length + kept.length === 0,
    mayForce: !force && atRisk.size > 0,
    overwrote: force && restored.some((path) => atRisk.has(path)),
  };
}

function describeDone(path: string, action: UndoFile['action'] | undefined, conflict: string | undefined): string {
  if (conflict) return `${action === 'delete' ? 'Deleted' : 'Overwrote'} ${path}. ${conflict}`;
  if (action === 'merge') return `Restored ${path}, keeping the other changes to it`;
  return `${action === 'delete' ? 'Deleted' : 'Restored'} ${path}`;
}

/** A later turn that changed only what has no copy is passed over, and must not seem to be the one that is undone. */
async function notCoveredAfter(api: Api, id: string, turn: number): Promise<string[]> {
  const own = await api.call('undo.preview', { id, turn });
  const withLater = await api.call('undo.preview', { id, since: turn });
  return withLater.notCovered.filter((line) => !own.notCovered.includes(line));
}
