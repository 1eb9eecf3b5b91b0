import { seededRandom } from '../support/random.ts';

export type Read = { kind: 'read'; path: string; lines?: [number, number] };
export type Edit = { kind: 'edit'; path: string; before: string; after: string; reread: Read; line: number };
export type Step =
  | Read
  | Edit
  | { kind: 'write'; path: string; text: string }
  | { kind: 'command'; command: string; failures?: string[] }
  /** A tool that only Belay has. */
  | { kind: 'call'; name: string; input: object };

export interface Turn {
  request: string;
  steps: Step[];
  answer: string;
  /** A decision from an earlier answer, which the request only refers to. */
  reliesOn?: string;
}

export interface Workload {
  files: Record<string, string>;
  /** The files as they must be afterwards. */
  expected: Record<string, string>;
  turns: Turn[];
}

const task = 'Raise the limits in src until the tests pass. Never change anything under fixtures.';
const words = `account batch buffer cache client column config cursor entry event field filter handle index item label
  limit line match node offset option order owner page parse path queue range record result route schema scope session
  source state stream table target token total update value window`.split(/\s+/);
/** Each run of the tests leaves a line in runs.txt, so that a command which did not run is noticed. */
const testScript = 'echo "$1" >> runs.txt\ncat "fixtures/run-$1.txt"\nexit 1\n';

/** A project, and the steps that can be taken in it. It keeps track of what each step does to the files. */
function project(seed: number, fileCount: number, leastBytes: number, maxBytes: number) {
  const { int, pick } = seededRandom(seed);
  const prose = (bytes: number) => Array.from({ length: Math.ceil(bytes / 6.4) }, () => pick(words)).join(' ');
  let serial = 0;

  function source(bytes: number) {
    let text = '';
    while (text.length < bytes) {
      const [a, b, c] = [pick(words), pick(words), pick(words)];
      text += `/** Finds the ${a} of a ${b} by its ${c}. */
export function ${a}Of${++serial}(input: Input): string[] {
  const limit${serial} = ${int(1, 999)};
  const found = input.${b}s.filter((each) => each.${c} !== "${a}");
  if (found.length === 0) throw new Error('No ${b} has a ${c}');
  return found.slice(0, limit${serial}).map((each) => each.${a});
}

`;
    }
    return text;
  }

  const paths = Array.from({ length: fileCount }, (_, index) => `src/${pick(words)}/${pick(words)}-${index}.ts`);
  const files = Object.fromEntries(paths.map((path) => [path, source(int(leastBytes, maxBytes))]));
  files['test.sh'] = testScript;
  const expected = { ...files };
  const lineCount = (path: string) => expected[path].split('\n').length - 1;

  /** Changes one constant among the lines that `read` showed. */
  function edit(read: Read): Edit {
    const lines = expected[read.path].split('\n');
    const [first, last] = read.lines ?? [1, lines.length];
    const index = pick([...lines.keys()].slice(first - 1, last).filter((at) => lines[at].startsWith('  const limit')));
    const before = lines[index];
    const after = before.replace(/\d+;$/, `${1000 + ++serial};`);
    expected[read.path] = lines.with(index, after).join('\n');
    return { kind: 'edit', path: read.path, before, after, reread: read, line: index + 1 };
  }

  function write(): Step {
    const path = `src/added-${++serial}.ts`;
    expected[path] = source(int(3000, 6000));
    return { kind: 'write', path, text: expected[path] };
  }

  function test(): Step {
    const run = ++serial;
    const lines = Array.from({ length: int(2000, 40_000) / 62 }, (_, index) =>
      int(1, 100) <= 6
        ? `FAIL ${run}.${index} ${prose(25)}: expected ${int(0, 99)}, got ${int(100, 999)}`
        : `ok ${run}.${index} ${prose(44)} (${int(1, 40)} ms)`,
    );
    const failures = lines.filter((line) => line.startsWith('FAIL'));
    const path = `fixtures/run-${run}.txt`;
    files[path] = `${lines.join('\n')}\n${lines.length} tests, ${failures.length} failed\n`;
    expected[path] = files[path];
    expected['runs.txt'] = `${expected['runs.txt'] ?? ''}${run}\n`;
    return { kind: 'command', command: `sh test.sh ${run}`, failures };
  }

  function read(lineSpan?: number): Read {
    const path = pick(paths);
    if (!lineSpan) return { kind: 'read', path };
    const first = int(1, lineCount(path) - lineSpan);
    return { kind: 'read', path, lines: [first, first + lineSpan] };
  }

  return { int, pick, prose, paths, read, edit, write, test, files, expected };
}

type Project = ReturnType<typeof project>;

/** Steps are made one at a time, so that a round which is cut short leaves `expected` true. */
function* rounds({ int, read, edit, write, test }: Project, maxReads = 3): Generator<Step> {
  for (;;) {
    const reads = Array.from({ length: int(1, maxReads) }, () => read());
    yield* reads;
    for (let edits = int(1, 2); edits > 0; edits--) yield edit(reads[reads.length - 1]);
    if (int(1, 4) === 1) yield write();
    yield test();
  }
}

function* hugeRounds({ int, read, edit, test }: Project): Generator<Step> {
  for (;;) {
    const part = read(int(100, 400));
    if (int(1, 4) === 1) yield { kind: 'read', path: part.path };
    yield part;
    for (let edits = int(1, 2); edits > 0; edits--) yield edit(part);
    yield test();
  }
}

/** Edits go to any of the last eight files read, so an agent that forgets them has to read them again. */
function* revisitRounds({ int, pick, read, edit, test }: Project): Generator<Step> {
  const reads: Read[] = [];
  for (;;) {
    reads.push(read());
    yield reads[reads.length - 1];
    for (let edits = int(1, 3); edits > 0; edits--) yield edit(pick(reads.slice(-8)));
    yield test();
  }
}

/** It reads 12 to 24 files, and then edits any of them for some 60 steps. */
function* wideRounds({ int, pick, paths, edit, test }: Project): Generator<Step> {
  for (;;) {
    const unread = [...paths];
    const reads = Array.from({ length: int(12, 24) }, (): Read => {
      return { kind: 'read', path: unread.splice(int(0, unread.length - 1), 1)[0] };
    });
    yield* reads;
    for (let round = 0; round < 15; round++) {
      for (let edits = int(2, 4); edits > 0; edits--) yield edit(pick(reads));
      yield test();
    }
  }
}

function* latencyRounds({ read, edit }: Project): Generator<Step> {
  for (;;) {
    const file = read();
    yield file;
    yield edit(file);
    yield { kind: 'command', command: 'true' };
  }
}

function oneTurn(made: Project, steps: (made: Project) => Generator<Step>, count: number): Workload {
  const turn = { request: task, steps: steps(made).take(count).toArray(), answer: 'The limits are raised.' };
  return { files: made.files, expected: made.expected, turns: [turn] };
}

/** Every message starts the agent again on the same session. An answer counts as a step. */
function chat(made: Project, count: number): Workload {
  const source = rounds(made);
  const turns: Turn[] = [];
  for (let left = count; left > 0; ) {
    const steps = Array.from({ length: Math.min(made.int(0, 8), left - 1) }, () => source.next().value);
    const request = turns.length === 0 ? task : `Now the ${made.prose(made.int(40, 600))}.`;
    turns.push({ request, steps, answer: `The ${made.prose(made.int(300, 3000))}.` });
    left -= steps.length + 1;
  }
  return { files: made.files, expected: made.expected, turns };
}

/** The first five answers each hold a decision, and every later request relies on one of them. */
function planned(made: Project, count: number): Workload {
  const workload = chat(made, count);
  const decisions = workload.turns.slice(0, 5).map((turn, index) => {
    const decision = `Decision ${index + 1}: ${made.prose(60)}.`;
    turn.answer = `${turn.answer}\n${decision}\n${made.prose(300)}.`;
    return decision;
  });
  for (const turn of workload.turns.slice(5)) {
    turn.reliesOn = made.pick(decisions);
    turn.request = `Go on as you decided in number ${decisions.indexOf(turn.reliesOn) + 1}.`;
  }
  return workload;
}

const usual = (seed: number) => project(seed, 60, 3000, 25_000);

export const shapes: Record<string, (seed: number, steps: number) => Workload> = {
  usual: (seed, steps) => oneTurn(usual(seed), rounds, steps),
  small: (seed, steps) => oneTurn(project(seed, 2000, 200, 1500), (made) => rounds(made, 8), steps),
  huge: (seed, steps) => oneTurn(project(seed, 4, 500_000, 2_000_000), hugeRounds, steps),
  revisit: (seed, steps) => oneTurn(usual(seed), revisitRounds, steps),
  wide: (seed, steps) => oneTurn(usual(seed), wideRounds, steps),
  chat: (seed, steps) => chat(usual(seed), steps),
  planned: (seed, steps) => planned(usual(seed), steps),
};

/** A read, an edit and a command that does nothing, twenty times over. */
export const latencyWorkload = (seed: number) => oneTurn(usual(seed), latencyRounds, 60);
