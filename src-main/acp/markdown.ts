import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { fenced } from '#shared/format.ts';

// Editors render all text as Markdown. File names, commands and output must show as they are.

export function plainBlock(text: string): string {
  return fenced(text.trimEnd(), 'text');
}

export function plainContent(text: string): ToolCallContent[] {
  return text.trim() ? [{ type: 'content', content: { type: 'text', text: plainBlock(text) } }] : [];
}
