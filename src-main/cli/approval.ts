import type { ApprovalPreview } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { listedParts, reasonBeyondParts, visible } from '#shared/session/approval-text.ts';
import type { Approval } from '#shared/session/wait.ts';

export function describeApproval(approval: Approval): string {
  const { preview } = approval;
  const concerns = listedParts(preview).flatMap(({ text, concern }) =>
    concern ? `  ${oneLine(text, 100)}: ${concern}` : [],
  );
  const heading = `Approval needed: ${reasonBeyondParts(approval) || 'These parts cannot run unasked.'}`;
  return visible([heading, describePreview(preview), ...new Set(concerns)].join('\n'));
}

function describePreview(preview: ApprovalPreview): string {
  switch (preview.kind) {
    case 'read':
      return `Read ${preview.path}`;
    case 'write':
      return `Write ${preview.path}\n${preview.diff.trimEnd()}`;
    case 'command': {
      const { command, cwd, outside } = preview;
      if (!outside) return `Run in ${cwd}\n$ ${command}`;
      const variables = Object.entries(outside.variables).map(([name, value]) => `With ${name}=${value}`);
      return [
        `The agent's reason: ${outside.reason}`,
        `Run outside the sandbox, in ${cwd}`,
        ...variables,
        `$ ${command}`,
      ].join('\n');
    }
    case 'input':
      return `Type ${JSON.stringify(preview.text)} into ${preview.command}`;
    case 'host':
      return `Connect to ${preview.host}:${preview.port}\n$ ${preview.command}`;
    case 'mcp':
      return `Call ${preview.tool} with ${JSON.stringify(preview.arguments, null, 2)}`;
  }
}

export function describeRules(rules: string[]): string {
  return visible(rules.map((rule) => JSON.stringify(rule)).join(', '));
}

/** The ways to answer from another command line. `again` is its start, which names the session. */
export function describeAnswers({ rules, preview }: Approval, again: string): string[] {
  const folders = preview.kind === 'command' ? preview.outside?.folders : undefined;
  const saving = [
    `Always:  ${again} --approve --always   (saves ${describeRules(rules)})`,
    '         --for-session in place of --always keeps it to this session, and --rule RULE saves another.',
  ];
  return [
    `Allow:   ${again} --approve`,
    ...(rules.length > 0 ? saving : []),
    ...(folders ? [`Or give the sandbox a folder: ${again} --approve --folder ${visible(folders[0] ?? 'PATH')}`] : []),
    `Refuse:  ${again} --deny ["reason"]`,
  ];
}
