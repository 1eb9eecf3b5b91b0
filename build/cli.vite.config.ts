import { defineConfig } from 'vite';
import manifest from '../package.json' with { type: 'json' };

// Everything but the native modules is bundled, so an installed `belay` brings no other package and starts quickly.
export default defineConfig({
  assetsInclude: ['**/*.wasm'],
  logLevel: 'warn',
  ssr: { noExternal: true, external: Object.keys(manifest.dependencies) },
  build: {
    ssr: true,
    target: 'node20',
    outDir: 'out/cli',
    license: { fileName: 'licenses.md' },
    rolldownOptions: { input: { belay: 'src-main/cli/belay.ts' }, checks: { eval: false } },
  },
});
