import { randomBytes } from 'node:crypto';
import { cpSync, linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratch } from '../../support/scratch.ts';
import { belay, latestSession } from '../agents.ts';
import { play } from '../trial.ts';
import { type Step, shapes } from '../workload.ts';

export interface Saved {
  home: string;
  id: string;
  title: string;
  events: number;
}

const logOf = ({ home, id }: Pick<Saved, 'home' | 'id'>) => join(home, 'sessions', id, 'events.jsonl');
const newId = () => randomBytes(16).toString('hex');
const opening = (title: string) => `${title}, first of all.`;
const answer = 'The **limits** in `src` are raised, one file at a time, and some tests still fail.\n\n'.repeat(12);

/** A session that the real core made: reads, edits and test runs, in turns of equal length. */
export async function recordSession(home: string, title: string, turns: number, stepsPerTurn: number): Promise<Saved> {
  const workload = shapes.usual(1, turns * stepsPerTurn);
  const workspace = scratch(workload.files);
  for (let turn = 0; turn < turns; turn++) {
    const request = turn === 0 ? opening(title) : `Go on with part ${turn}. ${workload.turns[0].request}`;
    const steps = workload.turns[0].steps.slice(turn * stepsPerTurn, (turn + 1) * stepsPerTurn);
    await play(belay({ home }), workspace, { request, steps, answer }, { resume: turn > 0 });
  }
  const id = latestSession(home);
  return { home, id, title, events: readFileSync(logOf({ home, id }), 'utf8').split('\n').length - 1 };
}

/** A copy of a session in which its turns happen `times` over. Recording so many would take minutes. */
export function repeatSession(session: Saved, title: string, times: number): Saved {
  const { home } = session;
  const id = newId();
  const filter = (path: string) => !path.includes('memory.sqlite3');
  cpSync(dirname(logOf(session)), dirname(logOf({ home, id })), { recursive: true, filter });
  const [first, ...rest] = readFileSync(logOf(session), 'utf8').replaceAll(session.id, id).trimEnd().split('\n');
  // Two sessions that began at the same instant would have no fixed order in the list.
  const start = JSON.stringify({ ...JSON.parse(first), time: JSON.parse(first).time - 1 });
  const rounds = Array.from({ length: times }, (_, round) =>
    rest.map((line) => {
      // The last round keeps its call ids, by which the inspector finds a call's artifacts.
      const event = JSON.parse(round < times - 1 ? line.replaceAll('"call_id":"', `"call_id":"${round}-`) : line);
      event.seq += round * rest.length;
      if (event.kind === 'compaction') event.data.through += round * rest.length;
      if (event.kind === 'user' && round > 0)
        event.data.text = event.data.text.replace(opening(session.title), 'Once more.');
      return JSON.stringify(event);
    }),
  );
  writeFileSync(logOf({ home, id }), `${[start, ...rounds.flat()].join('\n').replace(session.title, title)}\n`);
  return { home, id, title, events: 1 + times * rest.length };
}

/** Leaves the session last written as a user's would be: in the default mode, and with its index up to date. */
export async function settleLatest({ home, id }: Saved) {
  const { workspace } = JSON.parse(readFileSync(logOf({ home, id }), 'utf8').split('\n', 1)[0]).data;
  const steps: Step[] = [{ kind: 'call', name: 'recall', input: { query: 'limits' } }];
  const asking = belay({ home, flags: ['--mode', 'edit'] });
  await play(asking, workspace, { request: 'What is left?', steps, answer }, { resume: true });
}

/** A home with copies of a session's log, titled "Copy 1" and so on. The artifacts are left behind. */
export function homeOfCopies(session: Saved, count: number) {
  const home = scratch();
  const log = readFileSync(logOf(session), 'utf8');
  for (let number = 1; number <= count; number++) {
    const id = newId();
    mkdirSync(join(home, 'sessions', id), { recursive: true });
    writeFileSync(logOf({ home, id }), log.replaceAll(session.id, id).replace(session.title, `Copy ${number}`));
  }
  return home;
}

/** Only the names matter, so each folder's files are links to one, which is many times quicker to make. */
export function workspaceOf(fileCount: number) {
  const workspace = scratch();
  for (let part = 0; part < fileCount / 200; part++) {
    const path = (index: number) => join(workspace, `src/part-${part}/file-${part * 200 + index}.ts`);
    mkdirSync(dirname(path(0)), { recursive: true });
    writeFileSync(path(0), 'export {};\n');
    for (let index = 1; index < 200; index++) linkSync(path(0), path(index));
  }
  return workspace;
}
