import grammarUrl from 'tree-sitter-bash/tree-sitter-bash.wasm?inline';
import { Language, Parser } from 'web-tree-sitter';
import runtimeUrl from 'web-tree-sitter/web-tree-sitter.wasm?inline';
import { tuneEngine } from '../platform/engine.ts';

tuneEngine();

export const bashParser: Promise<Parser> = Parser.init({ wasmBinary: bytesOf(runtimeUrl) }).then(async () =>
  new Parser().setLanguage(await Language.load(bytesOf(grammarUrl))),
);

function bytesOf(dataUrl: string): Buffer {
  return Buffer.from(dataUrl.slice(dataUrl.indexOf(',') + 1), 'base64');
}
