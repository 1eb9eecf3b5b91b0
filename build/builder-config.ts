import { execFileSync } from 'node:child_process';
import type { Configuration, FileSet } from 'electron-builder';

// npm installs ripgrep for this machine alone, so each platform and processor packages its own app.
const host = `${process.platform}-${process.arch}`;

export function builderConfig(): Configuration {
  return {
    // src-main/desktop/main.ts gives Windows the same id.
    appId: 'app.belay.desktop',
    copyright: 'Copyright © The Belay authors',
    directories: { output: 'release', buildResources: 'resources' },
    // biome-ignore lint/suspicious/noTemplateCurlyInString: electron-builder fills these in.
    artifactName: 'Belay-${version}-${os}-${arch}.${ext}',
    publish: null,
    electronLanguages: ['en', 'en-US', 'en-GB', 'en_GB'],

    // The native modules use Node-API and come prebuilt.
    npmRebuild: false,
    files: [
      'out/{main,preload,renderer}/**',
      '!out/*/licenses.md',
      '!**/*.{map,c,cc,cpp,h,gyp,gypi,pdb,bare}',
      '!**/node_modules/node-addon-api/**',
      '!**/node_modules/*/{CMakeLists.txt,build,deps,include,scripts,src,third_party,typings}{,/**}',
      `!**/prebuilds/!(${host}|${host}.node){,/**}`,
    ],
    // The system cannot load a library or start a program from inside the archive.
    asar: { smartUnpack: false },
    asarUnpack: [
      '**/node_modules/@napi-rs/keyring-*/*.node',
      '**/prebuilds/**',
      '**/node_modules/node-pty/**',
      '**/node_modules/@vscode/ripgrep-*/bin/**',
    ],
    extraResources: licenses(),

    // Cookie encryption stays off: there are no cookies, and it would ask for the keychain at every launch.
    electronFuses: {
      // The sandbox's bridge is a Node program. Only macOS gives an app rights that a script could borrow this way.
      runAsNode: process.platform === 'linux',
      enableNodeOptionsEnvironmentVariable: false,
      enableNodeCliInspectArguments: false,
      enableEmbeddedAsarIntegrityValidation: true,
      onlyLoadAppFromAsar: true,
      grantFileProtocolExtraPrivileges: false,
      // Setting a fuse breaks Electron's own signature, and Apple silicon starts nothing unsigned.
      resetAdHocDarwinSignature: true,
    },

    mac: { target: 'dmg', category: 'public.app-category.developer-tools' },
    win: { target: 'nsis' },
    linux: {
      target: ['AppImage', 'deb'],
      // `belay` is the command line's name.
      executableName: 'belay-desktop',
      category: 'Development',
      maintainer: 'The Belay authors',
    },
    // `depends` would replace the libraries that Electron needs.
    deb: { fpm: ['--depends', 'bubblewrap (>= 0.8)'] },
  };
}

function licenses(): FileSet[] {
  // Vite's lists miss what only a worker or a style sheet brings in.
  const query = '#shiki, #shiki *:not([name^="@types/"]), #monaco-editor, [name^="@fontsource"]';
  const npm = process.env.npm_execpath;
  if (!npm) throw new Error('Run this with: npm run package');
  const unlisted: { name: string; path: string }[] = JSON.parse(
    execFileSync(process.execPath, [npm, 'query', query], { encoding: 'utf8', maxBuffer: 1e8 }),
  );
  return [
    { from: 'LICENSE', to: 'licenses/belay.txt' },
    { from: 'out/main/licenses.md', to: 'licenses/core.md' },
    { from: 'out/renderer/licenses.md', to: 'licenses/window.md' },
    ...unlisted.map(({ name, path }) => ({
      from: path,
      to: `licenses/${name}`,
      filter: ['{LICENSE,license,ThirdPartyNotices}*'],
    })),
  ];
}
