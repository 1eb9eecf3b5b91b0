// The editor core and colouring only: no language service, and so only the worker that computes diffs.
import 'monaco-editor/features/codicon/register.js';
import 'monaco-editor/features/diffEditor/register.js';
import 'monaco-editor/features/find/register.js';
import 'monaco-editor/languages/definitions/cpp/register.js';
import 'monaco-editor/languages/definitions/csharp/register.js';
import 'monaco-editor/languages/definitions/css/register.js';
import 'monaco-editor/languages/definitions/dockerfile/register.js';
import 'monaco-editor/languages/definitions/go/register.js';
import 'monaco-editor/languages/definitions/html/register.js';
import 'monaco-editor/languages/definitions/ini/register.js';
import 'monaco-editor/languages/definitions/java/register.js';
import 'monaco-editor/languages/definitions/javascript/register.js';
import 'monaco-editor/languages/definitions/kotlin/register.js';
import 'monaco-editor/languages/definitions/markdown/register.js';
import 'monaco-editor/languages/definitions/php/register.js';
import 'monaco-editor/languages/definitions/python/register.js';
import 'monaco-editor/languages/definitions/ruby/register.js';
import 'monaco-editor/languages/definitions/rust/register.js';
import 'monaco-editor/languages/definitions/shell/register.js';
import 'monaco-editor/languages/definitions/sql/register.js';
import 'monaco-editor/languages/definitions/swift/register.js';
import 'monaco-editor/languages/definitions/typescript/register.js';
import 'monaco-editor/languages/definitions/xml/register.js';
import 'monaco-editor/languages/definitions/yaml/register.js';
import EditorWorker from 'monaco-editor/editor/editor.worker.js?worker';
import { editor, languages } from 'monaco-editor/editor.js';
import { codeFont, followTheme, isDark, loadCodeFont, tokenColour } from '../../ui/code-theme.ts';

self.MonacoEnvironment = { getWorker: () => new EditorWorker() };
await loadCodeFont();

export { editor };

export const readingOptions = {
  ...codeFont,
  lineHeight: 20,
  readOnly: true,
  domReadOnly: true,
  automaticLayout: true,
  tabFocusMode: true,
  contextmenu: false,
  folding: false,
  minimap: { enabled: false },
  guides: { indentation: false },
  stickyScroll: { enabled: false },
  renderLineHighlight: 'none',
  lineNumbersMinChars: 4,
  overviewRulerLanes: 0,
  overviewRulerBorder: false,
  scrollBeyondLastLine: false,
  scrollbar: {
    verticalScrollbarSize: 8,
    horizontalScrollbarSize: 8,
    useShadows: false,
    alwaysConsumeMouseWheel: false,
  },
  wordWrap: 'on',
} satisfies editor.IStandaloneEditorConstructionOptions;

export function createModel(text: string, path = ''): editor.ITextModel {
  // Monaco colours JSON only through its language service, and JavaScript's colours suit it.
  const name = (path.split(/[\\/]/).at(-1) ?? '').toLowerCase().replace(/\.jsonc?$/, '.js');
  const language = languages
    .getLanguages()
    .find(
      ({ extensions, filenames }) =>
        extensions?.some((ending) => name.endsWith(ending)) || filenames?.some((one) => one.toLowerCase() === name),
    );
  return editor.createModel(text, language?.id ?? 'plaintext');
}

const syntaxTokens = {
  '': 'ink',
  comment: 'ink-weak',
  delimiter: 'ink-soft',
  keyword: 'magenta',
  tag: 'magenta',
  string: 'accent',
  regexp: 'accent',
  'attribute.value': 'accent',
  number: 'needs-you',
  type: 'blue',
  'attribute.name': 'blue',
};

followTheme(() => {
  editor.defineTheme('belay', {
    base: isDark() ? 'vs-dark' : 'vs',
    inherit: false,
    rules: Object.entries(syntaxTokens).map(([token, colour]) => ({ token, foreground: tokenColour(colour) })),
    colors: {
      ...Object.fromEntries(
        [1, 2, 3].map((depth) => [`editorBracketHighlight.foreground${depth}`, tokenColour('ink-soft')]),
      ),
      'editorBracketHighlight.unexpectedBracket.foreground': tokenColour('ink-soft'),
      'scrollbar.shadow': tokenColour('surface', 0),
      'editorLink.activeForeground': tokenColour('accent'),
      focusBorder: tokenColour('accent'),
      'editor.background': tokenColour('surface'),
      'editor.foreground': tokenColour('ink'),
      'editor.selectionBackground': tokenColour('accent', 0.25),
      'editor.inactiveSelectionBackground': tokenColour('accent', 0.18),
      'editorCursor.foreground': tokenColour('accent'),
      'editorLineNumber.foreground': tokenColour('ink-weak'),
      'editorLineNumber.activeForeground': tokenColour('ink-weak'),
      'editorWidget.background': tokenColour('surface-raised'),
      'scrollbarSlider.background': tokenColour('border-strong', 0.6),
      'diffEditor.border': tokenColour('border'),
      'diffEditor.diagonalFill': tokenColour('border'),
      'diffEditor.insertedLineBackground': tokenColour('added', 0.1),
      'diffEditor.removedLineBackground': tokenColour('removed', 0.1),
      'diffEditor.insertedTextBackground': tokenColour('added', 0.1),
      'diffEditor.removedTextBackground': tokenColour('removed', 0.1),
      'diffEditor.unchangedRegionBackground': tokenColour('surface', 0),
      'diffEditor.unchangedRegionForeground': tokenColour('ink-weak'),
      'diffEditor.unchangedRegionShadow': tokenColour('surface', 0),
      'diffEditor.unchangedCodeBackground': tokenColour('surface', 0),
    },
  });
  editor.setTheme('belay');
});
