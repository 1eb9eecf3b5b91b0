import { runGit } from '../git/run-git.ts';
import type { Environment } from '../platform/processes/environment.ts';
import { ifInstalled } from '../platform/processes/launch.ts';

export type GitSetting = [key: string, value: string];

/** What `git config --list` gives with these options. Git stops at a malformed line, and may not be installed. */
export async function gitSettings(
  options: string[],
  cwd: string,
  env: Environment,
): Promise<{ settings: GitSetting[]; isComplete: boolean }> {
  const result = await ifInstalled(runGit(['config', ...options, '--list', '-z'], { cwd, env }));
  // `core.bare\nfalse\0`. A key with no value is true.
  const entries = [...`${result?.stdout ?? ''}`.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)];
  return { settings: entries.map(([, key = '', value = 'true']) => [key, value]), isComplete: result?.exitCode === 0 };
}

export function gitConfigText(settings: GitSetting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const sections = settings.map(([key, value]) => {
    const [section, ...middle] = key.split('.');
    const name = middle.pop();
    return `[${section}${middle.length > 0 ? ` ${quoted(middle.join('.'))}` : ''}]\n\t${name} = ${quoted(value)}\n`;
  });
  return sections.join('');
}
