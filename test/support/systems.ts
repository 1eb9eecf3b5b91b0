import { inspect } from 'node:util';
import { type Need, needs } from './system-needs.ts';

const systems: Record<Need['system'], NodeJS.Platform[]> = { Linux: ['linux'], POSIX: ['linux', 'darwin'] };
const unmet = needs.filter(({ system }) => !systems[system].includes(process.platform));
let skipCurrentTest: ((why: string) => void) | undefined;

/** The test files that this system leaves out whole, as patterns. */
export const filesLeftOut = unmet.flatMap(({ tests }) =>
  tests.flatMap((entry) => (entry.length > 1 ? [] : `**/test/${entry[0]}`)),
);

/** Called before each test, with the runner's way to skip it. */
export function selectBySystem(file: string, title: string, skip: (why: string) => void) {
  const path = file.replaceAll('\\', '/');
  skipCurrentTest = path.includes('/test/windows/') ? undefined : skip;
  const isNamed = ([name, ...titles]: string[]) =>
    path.endsWith(`/test/${name}`) && titles.some((part) => title.includes(part));
  const need = unmet.find(({ tests }) => tests.some(isNamed));
  if (need) skip(`It needs ${need.system}: ${need.why}`);
}

/** The shell on Windows is PowerShell, so a test whose model runs commands is left out there. */
export function selectByScript(replies: unknown) {
  if (process.platform !== 'win32') return;
  const script = typeof replies === 'function' ? String(replies) : inspect(replies, { depth: 4, maxArrayLength: null });
  if (/name: 'bash'|\bbash\)?\(|\(["']bash["']/.test(script))
    skipCurrentTest?.('It needs POSIX: its commands are written for bash.');
}

/** The same for a reply that a script's source did not show. Vitest counts the test as skipped however it then ends. */
export function isLeftOutFor(reply: unknown) {
  try {
    selectByScript(reply);
    return false;
  } catch {
    return true;
  }
}

/** What programs need in order to start, with `home` as the user's home folder, and nothing else of whoever runs the tests. */
export function plainEnvironment(home: string): Record<string, string | undefined> {
  if (process.platform !== 'win32') return { PATH: process.env.PATH, HOME: home };
  // The last two are for Wine.
  const needed = ['PATH', 'PATHEXT', 'SystemRoot', 'ComSpec', 'TEMP', 'TMP', 'NODE_OPTIONS', 'NODE_PATH'].map(
    (name) => [name, process.env[name]],
  );
  return { ...Object.fromEntries(needed), HOME: home, USERPROFILE: home };
}
