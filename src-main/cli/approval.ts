import type { ApprovalPreview, Data } from '#shared/events/index.ts';

export type Approval = Data<'approval_requested' | 'connection_requested'>;

export function describeApproval({ reason, preview }: Approval): string {
  return `Approval needed: ${reason}\n${describePreview(preview)}`;
}

function describePreview(preview: ApprovalPreview): string {
  switch (preview.kind) {
    case 'read':
      return `Read ${preview.path}`;
    case 'write':
      return `Write ${preview.path}\n${preview.diff.trimEnd()}`;
    case 'command': {
      const concerns = preview.parts.flatMap(({ text, concern }) => (concern ? `  ${text}: ${concern}` : []));
      return [`Run in ${preview.cwd}`, `$ ${preview.command}`, ...concerns].join('\n');
    }
    case 'input':
      return `Type ${JSON.stringify(preview.text)} into ${preview.command}`;
    case 'host':
      return `Connect to ${preview.host}:${preview.port}\n$ ${preview.command}`;
    case 'mcp':
      return `Call ${preview.tool} with ${JSON.stringify(preview.arguments, null, 2)}`;
  }
}

export function describeRules({ rules }: Approval): string {
  return rules.map((rule) => JSON.stringify(rule)).join(', ');
}
