import { expect, test } from 'vitest';
import { checkIn } from '#shared/session/check-command.ts';

test.each([
  ['npm test', 'plain'],
  ['cd web &&\n  npx vitest run 2>&1 | tail -5', 'plain'],
  ["cat > a.js <<'EOF'\nit('x');\nEOF\nnode --test", 'plain'],
  ['cargo build || true', 'hidden'],
  ['pytest; git status', 'hidden'],
  ['cd test && ls', 'none'],
  ['git commit -m "fix; npm test"', 'none'],
  ["cat > run.sh <<'EOF'\nnpm test\nEOF", 'none'],
  ['test -f a.txt', 'none'],
])('the check in %j is %s', (command, expected) => expect(checkIn(command)).toBe(expected));
