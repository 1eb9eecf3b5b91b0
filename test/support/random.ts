import { createHash } from 'node:crypto';

/** Seeded choices for workloads that are too long-running to be properties. */
export function seededRandom(seed: number) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${seed}:${drawn++}`).digest().readUInt32LE();
  const int = (least: number, most: number) => least + (next() % (most - least + 1));
  return { int, pick: <Item>(items: Item[]) => items[int(0, items.length - 1)] };
}
