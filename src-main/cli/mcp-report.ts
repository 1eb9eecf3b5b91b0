import type { McpServerStatus, McpStatus } from '#shared/api/extensions.ts';
import { count } from '#shared/format.ts';
import { indented } from './paint.ts';

export function describeStatus({ file, servers, problems, workspaceFile }: McpStatus): string {
  const lines = [...servers.map(describeServer), ...problems];
  if (workspaceFile && workspaceFile.trust !== 'agreed') {
    lines.push(`${workspaceFile.path} is not in use until you agree to it. To see it: belay mcp trust`);
  }
  return lines.join('\n') || `No servers are configured in ${file}. To add one: belay mcp add --help`;
}

export function describeServer(server: McpServerStatus): string {
  const { name, scope, state, signIn, target, error, stderr, notes, tools, prompts, resources } = server;
  const facts = [
    scope === 'workspace' && scope,
    signIn === 'needed' ? 'needs a sign-in' : state !== 'idle' && state,
    signIn === 'done' && 'signed in',
    state === 'ready' && count(tools.length, 'tool'),
    prompts > 0 && count(prompts, 'prompt'),
    resources > 0 && count(resources, 'resource'),
  ];
  const label = facts.filter(Boolean).join(', ');
  const printed = stderr.split('\n').flatMap((line) => (line ? `| ${line}` : []));
  return [
    `${name}${label && ` (${label})`}: ${target}`,
    ...indented([
      ...(error ? [error, ...printed] : []),
      ...notes,
      ...tools.map((tool) => `${tool.name}${tool.enabled ? '' : ' (off)'}${tool.problem ? `: ${tool.problem}` : ''}`),
    ]),
  ].join('\n');
}
