import type { ApprovalPreview } from '../events/index.ts';
import { oneLine } from '../format.ts';
import type { Approval } from '../session/wait.ts';

// What the window and the command line say about an approval.

export function approvalTitle(preview: ApprovalPreview): string {
  switch (preview.kind) {
    case 'read':
      return 'Read this file?';
    case 'write':
      return 'Make this change?';
    case 'command':
      return preview.outside ? 'Run this command outside the sandbox?' : 'Run this command?';
    case 'input':
      return 'Type this into the running command?';
    case 'host':
      return preview.registry ? `Connect to the ${preview.registry} registry?` : 'Allow this connection?';
    case 'mcp':
      return preview.tool === 'browser' ? 'Do this on the page?' : 'Call this tool?';
  }
}

/** A lone part would only repeat the command. */
export function listedParts(preview: ApprovalPreview): { text: string; concern?: string }[] {
  if (preview.kind !== 'command' || preview.parts.length < 2) return [];
  return preview.parts.map(({ text, concern }) => ({
    text,
    concern: concern?.replace(/^`.*` (?=is not known)/s, 'This '),
  }));
}

/** What the reason says that the listed parts do not. */
export function reasonBeyondParts({ preview, reason }: Approval): string {
  const parts = preview.kind === 'command' && preview.parts.length > 1 ? preview.parts : [];
  return parts.reduce((rest, { concern = '' }) => rest.replace(concern, ''), reason).trim();
}

/** How far a rule that is saved from this approval reaches, where its words do not say. */
export function reachOfRules({ preview, rules }: Approval): string | undefined {
  if (preview.kind !== 'command' || rules.length === 0) return undefined;
  if (preview.sandboxed) return 'A saved rule holds only inside the sandbox.';
  return (
    preview.outside &&
    'A saved rule lets the command leave the sandbox unasked, and run whatever the agent has written by then with all your rights.'
  );
}

/** Spells out the characters that hide or reorder text, so that what is approved is what was read. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

export function describeApproval(approval: Approval): string {
  const { preview } = approval;
  const concerns = listedParts(preview).flatMap(({ text, concern }) =>
    concern ? `  ${oneLine(text, 100)}: ${concern}` : [],
  );
  const heading = `Approval needed: ${reasonBeyondParts(approval) || 'These parts cannot run unasked.'}`;
  return visible(
    [heading, describePreview(preview), ...new Set(concerns), reachOfRules(approval)].filter(Boolean).join('\n'),
  );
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
