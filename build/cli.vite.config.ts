import { defineConfig } from 'vite';
import manifest from '../package.json' with { type: 'json' };
import { commonJsOutput, markAsCommonJs, withoutImportMeta } from './common-js.ts';

const launcher = 'src-main/cli/belay.ts';

// Everything but the native modules is bundled, so an installed `belay` brings no other package and starts quickly.
export default defineConfig({
  assetsInclude: ['**/*.wasm'],
  define: withoutImportMeta,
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
      output: {
        ...commonJsOutput,
        // All that every run needs is in one file.
        codeSplitting: { groups: [{ name: 'main', tags: ['$initial'], test: (id) => !id.endsWith(launcher) }] },
      },
    },
  },
});
