import { expect } from 'vitest';
import { Connections } from '#core/sandbox/connections.ts';
import { fetchTool } from '#core/tools/fetch.ts';
import { scratch } from './scratch.ts';
import { toolBench } from './tool-context.ts';

/** The `fetch` tool with these rules, and nobody to ask. */
export function bench(...allow: string[]) {
  const { context, call: run } = toolBench(scratch());
  const policy = { mode: 'edit', allow, deny: [] };
  const connections = new Connections({ root: context.workspace, policy: () => policy, canAsk: () => false });
  const tool = fetchTool({ connections, isOpenTo: async () => false, hasRuleFor: (to) => connections.hasRuleFor(to) });
  const get = (url: string, offset?: number) => run(tool, { url, offset });
  return { context, policy, get, text: async (url: string) => (await get(url)).text };
}

/** Checks that a page has kept its structure. Gives the share of its size that is left, and that of its words alone. */
export function sharesOf(name: string, html: string, markdown: string) {
  const count = (pattern: RegExp, source: string) => source.match(pattern)?.length ?? 0;
  const prose = markdown.replace(/^[ >-]*(`{3,}).*\n[\s\S]*?^[ >]*\1$/gm, '<pre>');
  const content = (/<main.*<\/main>/s.exec(html)?.[0] ?? html).replace(/<(script|style).*?<\/\1>/gs, '');
  expect(count(/<pre>/g, prose), name).toBe(count(/<pre[ >]/g, content));
  expect(count(/^[ >-]*#{1,6} /gm, prose), name).toBe(count(/<h[1-6][ >]/g, content));
  expect(count(/^\| :?-/gm, prose), name).toBe(count(/<table/g, content));
  expect(prose).not.toMatch(/<\/(div|span|p)>|font-family/);
  return { ofPage: markdown.length / html.length, words: content.replace(/<[^>]*>/g, '').length / html.length };
}
