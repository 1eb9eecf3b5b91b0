/** What programs need in order to start, with `home` as the user's home folder, and nothing else of whoever runs the tests. */
export function plainEnvironment(home: string): Record<string, string | undefined> {
  if (process.platform !== 'win32') return { PATH: process.env.PATH, HOME: home };
  const needed = ['PATH', 'PATHEXT', 'SystemRoot', 'ComSpec', 'TEMP', 'TMP'].map((name) => [name, process.env[name]]);
  return { ...Object.fromEntries(needed), HOME: home, USERPROFILE: home };
}
