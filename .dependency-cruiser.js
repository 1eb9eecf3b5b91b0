// Which way imports run. docs/architecture.md draws the same picture.

/** From the top down. A folder may import those in the rows below it, and no other. */
const layers = {
  'src-main/core': [
    ['api'],
    ['runtime'],
    ['agent'],
    ['context'],
    ['tools'],
    ['changes', 'mcp', 'skills', 'recall', 'models', 'preview', 'web'],
    ['sandbox'],
    ['shell'],
    ['policy'],
    ['git', 'syntax'],
    ['workspace', 'log'],
    ['platform'],
  ],
  'src-renderer': [
    ['frame'],
    ['conversation', 'inspector', 'palette', 'settings', 'sidebar', 'welcome'],
    ['git', 'preview'],
    ['changes', 'terminal'],
    ['ui'],
    ['state'],
  ],
  'src-shared': [['wording'], ['api'], ['session'], ['events']],
};

const oneOf = (names) => `(${names.join('|')})`;
const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

function layerRules([root, rows]) {
  const downwards = rows.map((row, index) =>
    forbid(
      'imports-run-downwards',
      'A folder imports only the folders below it.',
      { path: `^${root}/${oneOf(row)}/` },
      { path: `^${root}/[^/]+/`, pathNot: `^${root}/${oneOf(['$1', ...rows.slice(index + 1).flat()])}/` },
    ),
  );
  const unlisted = forbid(
    'folder-has-a-layer',
    'Give the new folder its place in .dependency-cruiser.js.',
    {},
    { path: `^${root}/[^/]+/`, pathNot: `^${root}/${oneOf(rows.flat())}/` },
  );
  return [...downwards, unlisted];
}

export default {
  forbidden: [
    forbid('no-cycle', 'Files do not import each other.', {}, { circular: true }),
    ...Object.entries(layers).flatMap(layerRules),
    forbid(
      'front-ends-use-the-api',
      'A front end imports core/api/index.ts and nothing else of the core.',
      { path: '^src-main/', pathNot: '^src-main/core/' },
      { path: '^src-main/core/', pathNot: '^src-main/core/api/index\\.ts$' },
    ),
    forbid(
      'processes-stay-apart',
      'The core and each front end know nothing of the other front ends.',
      { path: '^src-main/([^/]+)/' },
      // The command line starts `belay acp`.
      { path: '^src-main/', pathNot: ['^src-main/($1|core)/', '^src-main/acp/serve\\.ts$'] },
    ),
    forbid(
      'desktop-has-no-agent',
      'Electron main holds no agent logic.',
      { path: '^src-main/desktop/' },
      { path: '^src-main/core/' },
    ),
    forbid(
      'electron-stays-outside',
      'The core and the command line run without Electron.',
      { path: '^src-', pathNot: '^src-main/(desktop|host)/' },
      { path: 'node_modules/electron/' },
    ),
    forbid(
      'runtimes-stay-apart',
      'The window and Node share only src-shared, which imports neither.',
      { path: '^src-([^/]+)/' },
      { path: '^src-', pathNot: '^src-($1|shared)/' },
    ),
    forbid(
      'no-node-in-the-window',
      'The page has no Node.',
      { path: '^src-(shared|renderer)/' },
      { dependencyTypes: ['core'] },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    // An import of types alone ties two folders together just as well.
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
  },
};
