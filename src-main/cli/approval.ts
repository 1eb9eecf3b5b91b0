import type { Decision } from '#shared/api/sessions.ts';
import type { ApprovalPreview, Data } from '#shared/events/index.ts';
import type { Output } from './output.ts';

type Approval = Data<'approval_requested'>;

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
    case 'mcp':
      return `Call ${preview.tool} with ${JSON.stringify(preview.arguments, null, 2)}`;
  }
}

export function describeRules({ rules }: Approval): string {
  return rules.map((rule) => JSON.stringify(rule)).join(', ');
}

/** Asks on the terminal. Silence is no answer: Ctrl-C or the end of input leaves the approval pending. */
export async function askOnTerminal(approval: Approval, output: Output): Promise<Decision | undefined> {
  const { createInterface } = await import('node:readline');
  const canSave = approval.rules.length > 0;
  output.note(
    `\n${describeApproval(approval)}${canSave ? `\n"Always" saves for this workspace: ${describeRules(approval)}` : ''}`,
  );
  const prompt = `Allow? y (once), ${canSave ? 'a (always), ' : ''}n [reason]: `;
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt });
  try {
    lines.prompt();
    for await (const line of lines) {
      const [, word = '', reason] = /^\s*(\w*)[\s,:]*(.+)?$/.exec(line) ?? [];
      const decision = { callId: approval.call_id, saveRules: canSave && /^a(lways)?$/i.test(line.trim()) };
      if (decision.saveRules || /^y(es)?$/i.test(line.trim())) return { ...decision, approved: true };
      if (/^no?$/i.test(word)) return { ...decision, approved: false, reason };
      lines.prompt();
    }
    return undefined;
  } finally {
    lines.close();
  }
}
