import { hasCode } from '#shared/errors.ts';
import { runGit } from '../git/run-git.ts';
import type { Environment } from '../platform/processes/environment.ts';

export type GitSetting = [key: string, value: string];

/** The settings that `git config --list` gives with these options. There are none where git is not installed. */
export async function gitSettings(options: string[], cwd: string, env: Environment): Promise<GitSetting[]> {
  try {
    const { stdout } = await runGit(['config', ...options, '--list', '-z'], { cwd, env });
    // `core.bare\nfalse\0`. A key with no value is true.
    return [...`${stdout}`.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, key = '', value = 'true']) => [
      key,
      value,
    ]);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return [];
    throw error;
  }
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
