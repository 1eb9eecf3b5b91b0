import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/system-needs.ts';

// Linux runs every test, so nothing else would notice that a listed one has been renamed.
test.each(needs.flatMap(({ tests }) => tests))(
  '%s still has the tests that other systems leave out',
  (file, ...titles) => {
    const source = readFileSync(join(import.meta.dirname, '..', file), 'utf8');
    // A title such as `takes it: %s` is filled in from a table.
    const isThere = (title: string) => title.split(/: |" | \d/).every((part) => source.includes(part));
    expect(titles.filter((title) => !isThere(title))).toEqual([]);
  },
);
