import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import type { Hunk } from '#shared/api/changes.ts';
import styles from './editors.module.css';
import { addHunkButtons } from './hunk-buttons.ts';
import { createModel, editor, readingOptions } from './monaco.ts';

export interface SelectedLines {
  side: 'before' | 'after';
  first: number;
  last: number;
  text: string;
}

interface DiffEditorProps {
  path: string;
  before: string;
  after: string;
  split?: boolean;
  /** Each gets a button that undoes it. */
  hunks?: Hunk[];
  onUndoHunk?(index: number): void;
  onHeight?(pixels: number): void;
  onSelect?(lines: SelectedLines | undefined): void;
}

export function DiffEditor({ path, before, after, split = false, hunks = [], ...on }: DiffEditorProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const reportHeight = useEffectEvent((pixels: number) => on.onHeight?.(pixels));
  const reportSelection = useEffectEvent((lines: SelectedLines | undefined) => on.onSelect?.(lines));
  const undoHunk = useEffectEvent((index: number) => on.onUndoHunk?.(index));

  useEffect(() => {
    if (!parent.current) return undefined;
    const look = { ...readingOptions, lineDecorationsWidth: 24 } as const;
    // Monaco counts what follows the last line break as a line.
    const isTerminated = [before, after].every((text) => text === '' || text.endsWith('\n'));
    const modelOf = (text: string): editor.ITextModel =>
      createModel(isTerminated ? text.replace(/\r?\n$/, '') : text, path);
    const models = { original: modelOf(before), modified: modelOf(after) };
    const shown =
      before === '' || after === ''
        ? showWhole(
            parent.current,
            before === '' ? 'after' : 'before',
            before === '' ? models.modified : models.original,
            look,
          )
        : showDiff(parent.current, models, { ...look, renderSideBySide: split });

    shown.onMeasured(reportHeight);
    for (const [side, view] of shown.sides) {
      view.updateOptions({ ariaLabel: `${path}, ${side}` });
      view.onDidChangeCursorSelection(() => reportSelection(selectedLines(view, side)));
      if (side === 'after') addHunkButtons(view, hunks, undoHunk);
    }
    return () => {
      for (const part of [shown, models.original, models.modified]) part.dispose();
    };
    // The hunks follow from the two texts, so only whether there are any can change by itself.
  }, [path, before, after, split, hunks.length]);
  return <div ref={parent} className={styles.editor} />;
}

interface ShownChange {
  sides: [SelectedLines['side'], editor.ICodeEditor][];
  onMeasured(report: (pixels: number) => void): void;
  dispose(): void;
}

function showDiff(parent: HTMLElement, models: editor.IDiffEditorModel, look: editor.IDiffEditorOptions): ShownChange {
  const view = editor.createDiffEditor(parent, {
    ...look,
    useInlineViewWhenSpaceIsLimited: false,
    ignoreTrimWhitespace: false,
    hideUnchangedRegions: { enabled: true },
    renderOverviewRuler: false,
    renderGutterMenu: false,
    renderMarginRevertIcon: false,
    glyphMargin: false,
  });
  const diff = view.createViewModel(models);
  view.setModel(diff);
  const after = view.getModifiedEditor();
  return {
    sides: [
      ['before', view.getOriginalEditor()],
      ['after', after],
    ],
    onMeasured: (report) => {
      // Until the diff is known nothing is folded, and the height would be that of the whole file.
      const measure = (): unknown => view.getLineChanges() && report(after.getContentHeight());
      view.onDidUpdateDiff(measure);
      after.onDidContentSizeChange(measure);
    },
    dispose: () => {
      view.setModel(null);
      diff.dispose();
      view.dispose();
    },
  };
}

/** The diff editor would show a new or a deleted file as changing places with one empty line. */
function showWhole(
  parent: HTMLElement,
  side: SelectedLines['side'],
  model: editor.ITextModel,
  look: editor.IEditorOptions,
): ShownChange {
  const view = editor.create(parent, { ...look, model });
  const className = side === 'after' ? styles.added : styles.removed;
  const options = { isWholeLine: true, className, marginClassName: className };
  view.createDecorationsCollection([{ range: model.getFullModelRange(), options }]);
  return {
    sides: [[side, view]],
    onMeasured: (report) => {
      report(view.getContentHeight());
      view.onDidContentSizeChange(({ contentHeight }) => report(contentHeight));
    },
    dispose: () => view.dispose(),
  };
}

function selectedLines(view: editor.ICodeEditor, side: SelectedLines['side']): SelectedLines | undefined {
  const [selection, model] = [view.getSelection(), view.getModel()];
  if (!selection || !model || selection.isEmpty()) return undefined;
  const first = selection.startLineNumber;
  // Selecting a whole line puts the cursor at the start of the next.
  const last = selection.endLineNumber - (selection.endColumn === 1 ? 1 : 0);
  const range = {
    startLineNumber: first,
    startColumn: 1,
    endLineNumber: last,
    endColumn: model.getLineMaxColumn(last),
  };
  return { side, first, last, text: model.getValueInRange(range) };
}
