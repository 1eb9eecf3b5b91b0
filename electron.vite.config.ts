import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { commonJsOutput, markAsCommonJs, withoutImportMeta } from './build/common-js.ts';

const license = { fileName: 'licenses.md' };

export default defineConfig({
  main: {
    assetsInclude: ['**/*.wasm'],
    define: withoutImportMeta,
    plugins: [markAsCommonJs],
    build: {
      license,
      rolldownOptions: {
        input: {
          desktop: 'src-main/desktop/main.ts',
          host: 'src-main/host/main.ts',
          sample: 'src-main/host/sample/main.ts',
        },
        // The core imports some modules late for the command's sake, and web-tree-sitter holds an eval that we never reach.
        checks: { ineffectiveDynamicImport: false, eval: false },
        output: commonJsOutput,
      },
    },
  },
  preload: {
    // A sandboxed preload script cannot be an ES module.
    build: { rolldownOptions: { input: { preload: 'src-main/desktop/preload.ts' }, output: { format: 'cjs' } } },
  },
  renderer: {
    root: 'src-renderer',
    plugins: [react()],
    worker: { format: 'es' },
    build: {
      license,
      minify: true,
      // Monaco is large, and is read from the disk only when a file or a diff is shown.
      chunkSizeWarningLimit: 3000,
      reportCompressedSize: false,
      assetsInlineLimit: 0,
      rolldownOptions: {
        input: 'src-renderer/index.html',
        // All that the first paint needs is one file, however many later chunks share parts of it.
        output: { codeSplitting: { groups: [{ name: 'first-paint', tags: ['$initial'] }] } },
      },
    },
  },
});
