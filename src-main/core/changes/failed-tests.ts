import type { Check } from '#shared/session/receipt.ts';
import { parseBash } from '../syntax/parse-bash.ts';
import { wordsOf } from '../syntax/parts.ts';
import { nameOfRun, runsTests } from './checks.ts';
import { checkNameOf, runsCode } from './runners.ts';

// A script in any language can run tests and swallow their exit code, but their runner's summary still shows.

const summaries = [
  // Jest and Vitest, pytest, Node, Mocha, Playwright and Bun
  /(Tests|Test Suites|Test Files):? +[1-9]\d* failed/,
  /=* ?[1-9]\d* failed\b.* in [\d.]+s/,
  /[#ℹ] fail [1-9]/,
  /[1-9]\d* fail(ing|ed)?$/,
  // unittest, Cargo, Go
  /FAILED \((failures|errors)=/,
  /test result: FAILED/,
  /FAIL\s+\S+\s+[\d.]+s$/,
  // RSpec, Minitest and ExUnit, Maven, .NET, PHPUnit, CTest
  /\d+ (examples?|tests?|runs, \d+ assertions), [1-9]\d* failures?/,
  /(\[ERROR\] )?Tests run: \d+, Failures: [1-9]/,
  /Failed! +- Failed: +[1-9]/,
  /FAILURES!$/,
  /\d+% tests passed, [1-9]\d* tests failed/,
];
/** Docker Compose puts `web-1  | ` before each line. */
const summary = new RegExp(`^([\\w-]+ +\\|)? *(${summaries.map(({ source }) => source).join('|')})`, 'm');
/** `ci.log`, `nohup.out` or `test-output.txt`. The first group is there if the line writes it. */
const logFile =
  /(>\s*|\btee (?:-a )?)?["']?([\w./$-]*(?:\.log|\.out|(?:log|out|output|results?|failures)\.txt))(?![\w(.])/g;

/** The check that a command's output shows to have failed. `checks` are those that it is known to run. */
export async function failedCheckIn(output: string, command: string, checks: Check[]): Promise<string | undefined> {
  if (!summary.test(output)) return undefined;
  const tests = checks.filter(({ name }) => runsTests.test(name));
  if (tests.length > 0) return tests.at(-1)?.name;
  if (readsOldLog(command)) return undefined;
  const parts = (await parseBash(command)) ?? [];
  const unknown = parts.findLast((part) => runsCode(wordsOf(part)) && !checkNameOf(wordsOf(part)));
  return unknown ? nameOfRun(unknown) : checks.at(-1)?.name;
}

/** The failures are then those of an earlier run, and no rerun of this line would ever clear them. */
function readsOldLog(command: string): boolean {
  const logs = [...command.matchAll(logFile)];
  return logs.some(([, , name]) => !logs.some(([, writer, other]) => writer && other === name));
}
