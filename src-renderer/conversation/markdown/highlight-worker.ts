import { createCssVariablesTheme, createHighlighterCoreSync, type LanguageInput } from 'shiki/core';
import { createJavaScriptRegexEngine } from 'shiki/engine/javascript';
import type { ColouredLine, HighlightRequest } from './highlight.ts';

/** By the names that a code fence may give, of which the first is the grammar's own. */
const grammars: Record<string, LanguageInput> = {
  'typescript ts mts cts': () => import('shiki/langs/typescript.mjs'),
  'tsx jsx javascript js mjs cjs': () => import('shiki/langs/tsx.mjs'),
  'jsonc json jsonl json5': () => import('shiki/langs/jsonc.mjs'),
  'shellscript sh bash zsh shell console': () => import('shiki/langs/shellscript.mjs'),
  'powershell ps1 pwsh': () => import('shiki/langs/powershell.mjs'),
  'python py': () => import('shiki/langs/python.mjs'),
  'rust rs': () => import('shiki/langs/rust.mjs'),
  'go golang': () => import('shiki/langs/go.mjs'),
  'c h cpp c++': () => import('shiki/langs/c.mjs'),
  'csharp cs': () => import('shiki/langs/csharp.mjs'),
  java: () => import('shiki/langs/java.mjs'),
  'kotlin kt': () => import('shiki/langs/kotlin.mjs'),
  swift: () => import('shiki/langs/swift.mjs'),
  css: () => import('shiki/langs/css.mjs'),
  'xml html svg': () => import('shiki/langs/xml.mjs'),
  'yaml yml': () => import('shiki/langs/yaml.mjs'),
  toml: () => import('shiki/langs/toml.mjs'),
  sql: () => import('shiki/langs/sql.mjs'),
  'docker dockerfile': () => import('shiki/langs/docker.mjs'),
  'diff patch': () => import('shiki/langs/diff.mjs'),
};

const theme = createCssVariablesTheme({ name: 'belay', variablePrefix: '--code-' });
const highlighter = createHighlighterCoreSync({
  themes: [theme],
  langs: [],
  engine: createJavaScriptRegexEngine({ forgiving: true }),
});

async function colour({ code, language }: HighlightRequest): Promise<ColouredLine[]> {
  const [names, grammar] =
    Object.entries(grammars).find(([key]) => key.split(' ').includes(language.toLowerCase())) ?? [];
  if (!grammar) return [];
  await highlighter.loadLanguage(grammar);
  const options = { lang: names?.split(' ')[0], theme: 'belay', tokenizeMaxLineLength: 1000 };
  return highlighter
    .codeToTokensBase(code, options)
    .map((tokens) => ({ text: tokens.map(({ content }) => content).join(''), tokens }));
}

self.onmessage = async ({ data, ports: [reply] }: MessageEvent<HighlightRequest>) => {
  let lines: ColouredLine[] = [];
  try {
    lines = await colour(data);
  } finally {
    // After a failure the code stays plain, and the blocks behind it get their turn.
    reply?.postMessage(lines);
  }
};
