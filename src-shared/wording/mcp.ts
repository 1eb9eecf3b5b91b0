import type { McpStatus } from '../api/extensions.ts';

/** What to tell the user after a run about the servers that it could not use. */
export function serverWarnings({ problems, servers, workspaceFile }: McpStatus): string[] {
  const isUnused = workspaceFile && workspaceFile.trust !== 'agreed';
  return [
    ...problems,
    ...servers.flatMap(({ name, error, signIn }) =>
      error ? `The MCP server ${name} ${signIn === 'needed' ? 'refused access.' : 'failed:'} ${error}` : [],
    ),
    ...(isUnused ? [`${workspaceFile.path} was not used, as you have not agreed to it. See belay mcp --help.`] : []),
  ];
}
