import type { ToolCallContent } from '@agentclientprotocol/sdk';

// Editors render all text as Markdown. File names, commands and output must show as they are.

export function fenced(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}text\n${text.trimEnd()}\n${fence}`;
}

export function plainContent(text: string): ToolCallContent[] {
  return text.trim() ? [{ type: 'content', content: { type: 'text', text: fenced(text) } }] : [];
}
