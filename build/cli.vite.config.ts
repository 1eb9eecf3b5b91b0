import { defineConfig, type Plugin } from 'vite';
import manifest from '../package.json' with { type: 'json' };

const launcher = 'src-main/cli/belay.ts';

const markAsCommonJs: Plugin = {
  name: 'mark-as-commonjs',
  generateBundle(): void {
    this.emitFile({ type: 'asset', fileName: 'package.json', source: '{ "type": "commonjs" }\n' });
  },
};

// Everything but the native modules is bundled, so an installed `belay` brings no other package and starts quickly.
export default defineConfig({
  assetsInclude: ['**/*.wasm'],
  // unpdf asks for it inside a `try`, to find fonts that Belay does not need.
  define: { 'import.meta.resolve': 'undefined' },
  logLevel: 'warn',
  plugins: [markAsCommonJs],
  ssr: { noExternal: true, external: Object.keys(manifest.dependencies) },
  build: {
    ssr: true,
    ssrEmitAssets: true,
    target: 'node20',
    outDir: 'out/cli',
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      input: { belay: launcher, main: 'src-main/cli/main.ts' },
      preserveEntrySignatures: 'allow-extension',
      checks: { eval: false },
      // Importing one of Node's own modules loads all that it could ever need. Requiring it is quicker, and 9 MB smaller.
      output: {
        format: 'cjs',
        dynamicImportInCjs: false,
        // V8 keeps a file's source, at two bytes a character if one needs that. Names and lines stay, for stack traces.
        comments: false,
        minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
        entryFileNames: '[name].js',
        chunkFileNames: 'assets/[name].js',
        // All that every run needs is in one file.
        codeSplitting: { groups: [{ name: 'main', tags: ['$initial'], test: (id) => !id.endsWith(launcher) }] },
      },
    },
  },
});
