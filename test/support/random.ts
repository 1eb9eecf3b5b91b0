import * as fc from 'fast-check';

/** Seeded choices for workloads that are too long-running to be properties. */
export function seededRandom(seed: number) {
  let [numbers, batches] = [[] as number[], 0];
  function int(least: number, most: number) {
    if (numbers.length === 0)
      numbers = fc.sample(fc.nat(), { seed: seed * 100_003 + batches++, numRuns: 1000, unbiased: true });
    return least + ((numbers.pop() as number) % (most - least + 1));
  }
  return { int, pick: <Item>(items: Item[]) => items[int(0, items.length - 1)] };
}
