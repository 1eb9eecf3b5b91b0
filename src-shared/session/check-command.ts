const checkWords =
  /(?<![a-z])(tests?|specs?|check|lint|build|verify|tsc|pytest|unittest|jest|vitest|mocha|eslint|mypy|ruff|clippy|rspec|ctest|make)(?![a-z])/;
const neverChecks = /^(cd|cat|ls|rg|grep|find|head|tail|sed|wc|git|echo|printf|mkdir|touch|chmod|rm|mv|cp|test|if)\b/;
const hereDocuments = /<<-?\s*['"]?(\w+)['"]?([^\n]*)\n[\s\S]*?(\n\s*\1\b|$)/g;
const quotedText = /'[^']*'|"(?:\\.|[^"\\])*"/g;

/**
 * Whether a command line looks like a test, lint or build. It is `hidden` when another command comes after it whatever
 * its result, as in `npm test; git status`: the exit code is then not the check's.
 */
export function checkIn(command: string): 'none' | 'plain' | 'hidden' {
  const statements = command
    .replace(hereDocuments, '$2')
    .replace(quotedText, '""')
    .split(/(?<!\\|&&\s*|\|\s*)\n|;|\|\|/);
  const checks = statements
    .filter((statement) => statement.trim())
    .map((statement) =>
      statement.split(/&&|\|/).some((part) => checkWords.test(part) && !neverChecks.test(part.trim())),
    );
  if (checks.at(-1)) return 'plain';
  return checks.includes(true) ? 'hidden' : 'none';
}
