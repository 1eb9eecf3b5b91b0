import type { ApprovalPreview } from '../events/index.ts';
import type { Approval } from './wait.ts';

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
      return 'Call this tool?';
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

/** Spells out the characters that hide or reorder text, so that what is approved is what was read. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}
