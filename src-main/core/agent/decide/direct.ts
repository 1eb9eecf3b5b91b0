import type { Ending, Run, Strategy } from '../run.ts';
import { generate } from './generate.ts';
import { readCalls } from './read-calls.ts';

/** The generator picks the tools, and a reply with no call is the answer. */
export const direct: Strategy = {
  decide: (run: Run): Promise<Ending | undefined> =>
    generate(run, 'arguments', async ({ calls }) =>
      calls.length === 0 ? { kind: 'answer' } : { kind: 'calls', calls: await readCalls(run, calls) },
    ),
};
