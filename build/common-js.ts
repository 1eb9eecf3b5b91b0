// How code for Node is bundled, for the command and for the app alike.
import type { Plugin, Rolldown } from 'vite';

export const markAsCommonJs: Plugin = {
  name: 'mark-as-commonjs',
  generateBundle(): void {
    this.emitFile({ type: 'asset', fileName: 'package.json', source: '{ "type": "commonjs" }\n' });
  },
};

/** unpdf asks for it inside a `try`, to find fonts that Belay does not need. */
export const withoutImportMeta = { 'import.meta.resolve': 'undefined' };

/** Importing one of Node's own modules loads all that it could ever need. Requiring it is quicker, and 9 MB smaller. */
export const commonJsOutput = {
  format: 'cjs',
  dynamicImportInCjs: false,
  // V8 keeps a file's source, at two bytes a character if one needs that. Names and lines stay, for stack traces.
  comments: false,
  minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
  entryFileNames: '[name].js',
  chunkFileNames: 'assets/[name].js',
} satisfies Rolldown.OutputOptions;
