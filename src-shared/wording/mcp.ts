import type { McpStatus } from '../api/extensions.ts';
import { visible } from './approval.ts';

/** Such as `.mcp.json has changed`, or the same of the scripts that it names. */
export function whatChanged(paths: string[]): string {
  return `${visible(paths.join(', '))} ${paths.length > 1 ? 'have' : 'has'} changed`;
}

/** What to tell the user after a run about the servers that it could not use. */
export function serverWarnings({ problems, servers, workspaceFile }: McpStatus): string[] {
  const isUnused = workspaceFile && workspaceFile.trust !== 'agreed';
  const why = workspaceFile?.changed.length
    ? `${whatChanged(workspaceFile.changed)} since you agreed`
    : 'you have not agreed to it';
  return [
    ...problems,
    ...servers.flatMap(({ name, error, signIn }) =>
      error ? `The MCP server ${name} ${signIn === 'needed' ? 'refused access.' : 'failed:'} ${error}` : [],
    ),
    ...(isUnused ? [`${workspaceFile.path} was not used, as ${why}. See belay mcp --help.`] : []),
  ];
}
