import { expect, test } from 'vitest';
import { Excerpt } from '#core/shell/excerpt.ts';

test('clean totals and code that only names an error are not kept as failures', () => {
  const filler = 'an ordinary line\n'.repeat(1000);
  const excerpt = new Excerpt();
  excerpt.add(
    `${filler}ℹ fail 0\n+  throw new Error('x');\n+var errors = 1;\n} catch (error) {\nFAIL src/date.test.ts\n${filler}`,
  );
  expect(excerpt.render(6000)).toMatch(
    /1 line of it may report a failure: …\]\nFAIL src\/date\.test\.ts\n\[… the end follows/,
  );
});
