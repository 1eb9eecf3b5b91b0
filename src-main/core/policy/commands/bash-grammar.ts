import { setFlagsFromString } from 'node:v8';
import grammarUrl from 'tree-sitter-bash/tree-sitter-bash.wasm?inline';
import { Language, Parser } from 'web-tree-sitter';
import runtimeUrl from 'web-tree-sitter/web-tree-sitter.wasm?inline';

// Left alone, V8 optimises the grammar's huge lexer in the background, at a great cost in memory, and exit waits for it.
setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');

export const bashParser: Promise<Parser> = Parser.init({ wasmBinary: bytesOf(runtimeUrl) }).then(async () =>
  new Parser().setLanguage(await Language.load(bytesOf(grammarUrl))),
);

function bytesOf(dataUrl: string): Buffer {
  return Buffer.from(dataUrl.slice(dataUrl.indexOf(',') + 1), 'base64');
}
